// One hop of the causal denoiser: from a hop of each channel to the noise in the body channel.
//
//   body ─────────────────┬─ subtract ── Wiener gain ──▶ speech; the rest is the noise
//   air ──── Canceller ── Agreement        Suppressor
//        └── VoiceGuard: gates the prediction and the air's power, and holds back learning
//            Voicing: tells it of a voice that dominates both channels
#pragma once

#include "sottovoce/denoise/online/agreement.hpp"
#include "sottovoce/denoise/online/canceller.hpp"
#include "sottovoce/denoise/online/channel.hpp"
#include "sottovoce/denoise/online/framing.hpp"
#include "sottovoce/denoise/online/suppressor.hpp"
#include "sottovoce/denoise/online/templates.hpp"
#include "sottovoce/denoise/online/voice_guard.hpp"
#include "sottovoce/denoise/online/voicing.hpp"
#include "sottovoce/denoise/online/warm_up.hpp"

namespace sottovoce::stream {

class NoiseEstimator {
 public:
  static constexpr bool kAirIsPrimary = false;

  NoiseEstimator(const Layout& layout, const SpeechTemplates& model, Memory& memory)
      : layout_(layout),
        memory_(memory),
        fft_work_(memory.fixed.take<float>(Fft::work_size(layout.fft))),
        started_(memory.learned.take<std::uint32_t>()),
        body_(layout, memory),
        air_(layout, memory),
        framing_(layout, fft_work_, memory),
        warm_up_(layout, memory),
        voicing_(layout, memory),
        background_(layout, memory),
        guard_(layout, memory),
        canceller_(layout, fft_work_, memory),
        agreement_(layout, memory),
        suppressor_(layout, Templates::rank(model), memory),
        smooth_(layout.bins, memory.fixed),
        body_spectrum_(memory.fixed.spectrum(layout.fft / 2)),
        other_(memory.fixed.spectrum(layout.bins)),
        body_power_{memory.fixed.array(layout.bins), memory.fixed.array(layout.bins)},
        air_power_{memory.fixed.array(layout.bins), memory.fixed.array(layout.bins)} {}

  void prepare(const SpeechTemplates& model) {
    framing_.prepare();
    canceller_.prepare();
    Templates::write(model, layout_.bin_hz(), suppressor_.first_templates());
  }

  /// Writes the noise in the hop before `body`.
  void step(const Array& body, const Array& air, bool frozen, Array& noise) {
    while (!(body_.take(body) && air_.take(air))) forget();
    canceller_.predict(air_.history());
    measure(body_, body_spectrum_, body_power_);
    measure(air_, other_, air_power_);
    const bool whole = !body_.has_gap() && !air_.has_gap();
    const bool learning = whole && !frozen && !body_.has_silence() && !air_.has_silence();
    if (!learning && *started_ == 0) return framing_.skip(noise);
    if (*started_ == 0) start();
    if (whole)
      voicing_.observe(body_.history(), body_power_.smooth, air_power_.smooth, framing_.fft(),
                       other_);
    if (whole) background_.track_floors(body_power_.smooth, air_power_.smooth);
    if (learning) background_.track_coupling(body_power_.smooth, air_power_.smooth);
    guard_.observe(body_power_, air_power_, background_, voicing_.belief());
    if (learning) background_.bound_coupling(guard_.slack());
    // The floors and the guard listen during the warm-up, so that they are ready when it ends.
    if (learning && !warm_up_.allows(body_.history(), framing_.fft(), other_)) {
      return framing_.skip(noise);
    }
    separate(learning);
    // Only a restored state that no denoiser made, or a fault of ours, could fail this.
    if (!std::isfinite(body_spectrum_.re.sum() + body_spectrum_.im.sum())) {
      forget();
      return framing_.skip(noise);
    }
    framing_.synthesise(body_spectrum_, body_.unit(), noise);
  }

 private:
  static constexpr float kCancellingDoubt = 0.08F;
  static constexpr Index kTopBins = 32;

  void forget() const {
    memory_.learned.clear();
    memory_.heard.clear();
  }

  void start() {
    *started_ = 1;
    background_.start(body_power_.smooth, air_power_.smooth);
    guard_.start(air_power_);
    canceller_.start();
    suppressor_.start();
  }

  void measure(const Channel& channel, Spectrum& spectrum, Powers& powers) {
    framing_.analyse(channel.history(), spectrum);
    powers.fine = spectrum.head(layout_.bins).power() + kPowerFloor;
    smooth_(powers.fine, powers.smooth);
  }

  /// Leaves only the noise in `body_spectrum_`.
  void separate(bool learning) {
    const float weight = learning ? guard_.learning_weight() : 0;
    Spectrum body = body_spectrum_.head(layout_.bins);
    framing_.analyse(canceller_.prediction(), other_);
    agreement_.observe(body, other_, body_power_.smooth, weight, smooth_);

    Spectrum& residual = other_;
    // A wrong prediction adds a little noise but takes no speech, so it needs less trust.
    const auto share =
        std::pow(agreement_.trust(), kCancellingDoubt) * guard_.gate() * agreement_.by_bin();
    residual.re = body.re - share * other_.re;
    residual.im = body.im - share * other_.im;
    suppressor_.observe(
        residual, guard_.gate() * air_power_.fine,
        {background_.coupling(), guard_.voice(), agreement_.trust(), weight, learning}, smooth_);
    const Array gain = suppressor_.gain();
    body.re -= gain * residual.re;
    body.im -= gain * residual.im;

    const Index above = layout_.fft / 2 - layout_.bins;
    const float top_noise = 1 - gain.tail<kTopBins>().mean();
    body_spectrum_.re.tail(above) *= top_noise;
    body_spectrum_.im.tail(above) *= top_noise;

    if (learning) {
      canceller_.adapt(body_.history(), {background_.coupling(), suppressor_.variance(),
                                         agreement_.by_bin(), weight});
    }
  }

  const Layout& layout_;
  const Memory& memory_;
  float* fft_work_;
  std::uint32_t* started_;
  Channel body_;
  Channel air_;
  Framing framing_;
  WarmUp warm_up_;
  Voicing voicing_;
  Background background_;
  VoiceGuard guard_;
  Canceller canceller_;
  Agreement agreement_;
  Suppressor suppressor_;
  Smoother smooth_;
  Spectrum body_spectrum_;
  Spectrum other_;  // The air's spectrum, then the prediction's, then the residual's.
  Powers body_power_;
  Powers air_power_;
};

}  // namespace sottovoce::stream
