// One hop of the causal denoiser: from a hop of each channel to the noise in the body channel.
//
//   body y ───────────────┬── c = y - D ──┬─▶ speech = gain (y - blend D); the rest is the noise
//   references ── Canceller: D            │
//                     ▲ weights           ▼
//                     └─────────── wearer model ── blend, and gain by way of the Suppressor
#pragma once

#include <optional>

#include "sottovoce/denoise/online/canceller.hpp"
#include "sottovoce/denoise/online/channel.hpp"
#include "sottovoce/denoise/online/completion.hpp"
#include "sottovoce/denoise/online/framing.hpp"
#include "sottovoce/denoise/online/learning_weights.hpp"
#include "sottovoce/denoise/online/level_ratio.hpp"
#include "sottovoce/denoise/online/restraint.hpp"
#include "sottovoce/denoise/online/suppressor.hpp"
#include "sottovoce/wearer/network.hpp"

namespace sottovoce::stream {

class Denoiser {
 public:
  static constexpr wearer::Primary kPrimary = wearer::Primary::kBody;

  Denoiser(const Layout& layout, const wearer::Weights& weights, Memory& memory)
      : layout_(layout),
        weights_(weights),
        memory_(memory),
        bands_(layout.bins, layout.bin_hz()),
        work_(memory.fixed.take<float>(work_size(layout))),
        couplings_(memory.learned.take<LevelRatio>(layout.references)),
        residue_(memory.learned.take<LevelRatio>()),
        restraint_(memory.learned.take<Restraint>()),
        heard_(memory.heard.take<Heard>()),
        body_(layout, memory),
        // The newest samples of a frame have only part of their prediction.
        framing_(layout, layout.hop / 2, work_, memory),
        canceller_(layout, Arena(reinterpret_cast<std::byte*>(work_)), memory),
        playback_bits_(layout.is_voiceless(layout.first_air()) ? 0 : layout.voiceless),
        prediction_(memory.heard.array(layout.window)),
        playback_(memory.heard.array(playback_bits_ != 0 ? layout.window : 0)),
        body_spectrum_(memory.fixed.spectrum(layout.fft / 2)),
        playback_spectrum_(memory.fixed.spectrum(playback_bits_ != 0 ? layout.bins : 0)),
        other_(memory.fixed.spectrum(layout.bins)),
        spare_(memory.fixed.spectrum(layout.references > 1 ? layout.bins : 0)) {
    for (Index r = 0; r < layout.references; ++r) air_[r].emplace(layout, memory);
  }

  void prepare() {
    framing_.prepare();
    canceller_.prepare();
  }

  float step(const Hop& hop, Array& noise) {
    while (!take(hop)) forget();
    canceller_.hear([&](Index r) -> const Array& { return air(r).history(); });
    canceller_.predict(~playback_bits_, prediction_);
    if (playback_bits_ != 0) canceller_.predict(playback_bits_, playback_);
    Heard& heard = *heard_;
    heard.completion.apply(body_.history(), prediction_, layout_);

    // To save work, every other verdict serves a hop longer, except in the training.
    const auto hops = static_cast<std::uint32_t>(layout_.hops_in_verdict());
    heard.turn = (heard.turn + 1) % (2 * hops + (layout_.thrifty && witness_ == nullptr ? 1 : 0));
    const bool due = (heard.turn == 0 || heard.turn == hops) && !body_.is_silent();
    const bool dead_air = air(layout_.first_air()).is_silent() && !is_voiceless();
    const bool learning = !hop.frozen && is_whole();
    analyse(due);
    if (due) listen(learning);
    if (!body_.is_silent()) heard.active = !dead_air && (due || heard.active != 0);
    if (heard.active != 0 && learning && !(due && layout_.thrifty)) adapt();
    const float share = heard.active != 0 ? keep_only_noise(due) : 0;

    // Only a restored state that no denoiser made, or a fault of ours, could fail this.
    if (!std::isfinite(body_spectrum_.re.sum() + body_spectrum_.im.sum() + heard.verdict.voice +
                       share)) {
      forget();
    }
    heard.active != 0 ? framing_.synthesise(body_spectrum_, share * body_.unit(), noise)
                      : framing_.skip(noise);
    return heard.verdict.voice;
  }

  /// Starts from what an older release learned. The memories must be clear.
  void adopt(const FirstFormat& old) {
    if (!old.has_started()) return;
    body_.set_unit(old.body_unit());
    air(0).set_unit(old.air_unit());
    canceller_.adopt(old, {prediction_.data(), 2 * layout_.hop});
    prediction_.setZero();
    const auto ratios = [&](Index k) {
      return std::array{std::log(old.body_over_air(k)), std::log(old.residual_over_air(k))};
    };
    bands_.pool<2>(ratios, {&couplings_->mean, &residue_->mean});
    restraint_->expect(static_cast<float>(layout_.window * layout_.bins));
    couplings_->filled = residue_->filled.setOnes();
  }

  /// For the training: where to copy what the wearer model sees, and the last complete hop of D.
  void show_to(float* witness) { witness_ = witness; }
  auto predicted() const {
    return body_.unit() * heard_->share *
           prediction_.tail(layout_.hop + layout_.lookahead).head(layout_.hop);
  }

 private:
  using Row = wearer::Row;

  static constexpr Index kSeen = sizeof(wearer::Observation) / sizeof(float);
  static constexpr float kCouplingSeconds = 1;
  static constexpr float kResidueSeconds = 0.5F;
  static constexpr float kEchoSeconds = 0.02F;
  static constexpr float kRise = 0.25F;

  struct Heard {
    wearer::Features features;
    wearer::Network network;
    wearer::Verdict verdict;
    Suppressor suppressor;
    Completion completion;
    Row echoing_air;
    float share;  // of the prediction, in the last frame
    std::uint32_t turn;
    std::uint32_t active;  // The verdict is fresh, and the air channel is alive.
  };
  struct Levels {
    Row body, air;
    Row residue;
  };
  using Scratch = wearer::Network::Scratch;

  /// The network's inputs come first. Its scratch begins over those that it has finished with.
  static constexpr Index kScratchStart = Index{wearer::kBandWidth} * wearer::kBands;

  static Index work_size(const Layout& layout) {
    constexpr Index kFloats = kScratchStart + sizeof(Scratch) / sizeof(float);
    return std::max({kFloats, Canceller::work_size(layout), Fft::work_size(layout.fft) + kSeen});
  }

  /// At the end of the work, which the transforms do not reach, and the network only when it runs.
  wearer::Observation& seen() const {
    return *reinterpret_cast<wearer::Observation*>(work_ + work_size(layout_) - kSeen);
  }

  /// Whether the user has said that no reference holds the voice.
  bool is_voiceless() const { return layout_.is_voiceless(layout_.first_air()); }

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor made every reference.
  Channel& air(Index reference) { return *air_[reference]; }

  /// Returns false if what was learned no longer fits the channels' levels.
  bool take(const Hop& hop) {
    const auto fits = [&](Channel& channel, const Array& samples, bool microphone) {
      return channel.take(samples) && !(microphone && !hop.frozen && channel.has_jumped());
    };
    bool all_fit = fits(body_, hop.body, true);
    for (Index r = 0; r < layout_.references; ++r) {
      all_fit &= fits(air(r), row(hop.air, r), !layout_.is_voiceless(r));
    }
    return all_fit;
  }

  void forget() const {
    memory_.learned.clear();
    memory_.heard.clear();
  }

  /// Whether every sample in the window is a measurement.
  bool is_whole() {
    bool whole = !body_.has_gap() && !body_.has_silence();
    for (Index r = 0; r < layout_.references; ++r) whole = whole && !air(r).has_gap();
    return whole;
  }

  /// Leaves y in `body_spectrum_` and c in `other_`. Playback is no part of y: beside an air
  /// microphone that does not hear it, the wearer model would take it for the voice.
  void analyse(bool observing) {
    framing_.analyse(body_.history(), body_spectrum_);
    Spectrum body = body_spectrum_.head(layout_.bins);
    if (playback_bits_ != 0) {
      framing_.analyse(playback_, playback_spectrum_);
      const float share = plausible_share(playback_spectrum_, body);
      playback_spectrum_.re *= share, playback_spectrum_.im *= share;
      body.re -= playback_spectrum_.re, body.im -= playback_spectrum_.im;
    }
    if (observing) {
      framing_.analyse(air(layout_.first_air()).history(), other_);
      bands_.observe(body, other_, seen());
    }
    framing_.analyse(prediction_, other_);
    const float share = heard_->share = plausible_share(other_, body);
    other_.re = body.re - share * other_.re, other_.im = body.im - share * other_.im;
    if (observing) bands_.observe_estimate(other_, body, seen());
  }

  /// A prediction of more than twice all that the body channel holds is wrong, and fades out.
  static float plausible_share(const Spectrum& prediction, const Spectrum& body) {
    return std::min(4 * body.power().sum() / (prediction.power().sum() + kPowerFloor), 1.0F);
  }

  /// Steps the wearer model. Its hints are how far c stands above the noise that the air channel
  /// foretells in it, and the user's word.
  EIGEN_DONT_INLINE void listen(bool learning) {
    Heard& heard = *heard_;
    wearer::Observation& seen = this->seen();
    heard.echoing_air += verdict_step(kEchoSeconds) * (seen.air - heard.echoing_air);
    const Row residue = LevelRatio::of(seen.estimate, heard.echoing_air);
    const Row excess = (0.25F * (residue - residue_->mean)).max(-4.0F).min(4.0F);
    seen.hints[0] = (residue_->filled > 0).select(excess, 0);
    seen.hints[1].setConstant(is_voiceless() ? 1 : 0);

    if (witness_ != nullptr) std::copy_n(seen.body.data(), kSeen, witness_);

    auto& inputs = *reinterpret_cast<wearer::Inputs*>(work_);
    auto& scratch = *reinterpret_cast<Scratch*>(work_ + kScratchStart);
    heard.features.step(seen, kPrimary, kVerdictSeconds, inputs);
    const Levels levels{seen.body, seen.air, residue};
    heard.network.step(weights_, inputs, scratch, heard.verdict);
    steer(learning, levels);
  }

  /// Tells the canceller how far to learn in each bin, and what size of filter to expect.
  EIGEN_DONT_INLINE void steer(bool learning, const Levels& levels) {
    const wearer::Verdict& verdict = heard_->verdict;
    const auto spread = [&](const Row& values, Array bins) {
      bands_.spread(values, work_, layout_.bins);
      for (Index k = 0; k < bins.size(); ++k) bins[k] = work_[k * layout_.coarseness()];
    };
    const Row air_share = is_voiceless() ? Row::Zero().eval() : verdict.air_share;
    const Row weights = learning_weights(verdict.body_share, air_share);
    spread(weights, canceller_.weights());

    const Row noise_only = (weights + 0.05F) * (1.05F - verdict.body_share);
    for (Index r = 0; r < layout_.references; ++r) {
      if (learning && !air(r).has_silence()) {
        const bool first = r == layout_.first_air();
        // An earpiece's signal falls faint for minutes, and its path is the same when it returns.
        const float rise = layout_.is_voiceless(r) ? kRise / 10 : kRise;
        couplings_[r].follow(LevelRatio::of(levels.body, first ? levels.air : power_of(air(r))),
                             verdict_step(kCouplingSeconds), noise_only, rise);
        if (first)
          residue_->follow(levels.residue, verdict_step(kResidueSeconds), noise_only, 2 * kRise);
      }
      Row level = couplings_[r].mean;
      smooth(level.data(), level.size());
      spread((level / 2).exp(), canceller_.coupling(r));
    }
  }

  Row power_of(const Channel& channel) {
    framing_.analyse(channel.history(), spare_);
    return power_of(spare_);
  }
  EIGEN_DONT_INLINE Row power_of(const Spectrum& spectrum) const {
    Row power;
    bands_.pool<1>([&](Index k) { return std::array{spectrum.power()[k]}; }, {&power});
    return power;
  }

  void adapt() {
    if (playback_bits_ == 0) return canceller_.adapt(body_.history() - prediction_);
    canceller_.adapt(body_.history() - prediction_ - playback_);
  }

  /// Turns `body_spectrum_` into the noise, and returns the share of it to subtract.
  float keep_only_noise(bool new_verdict) {
    const wearer::Verdict& verdict = heard_->verdict;
    // A voiceless reference cannot tell a murmur from a voice aloud, or from its own echo.
    const Row gains = is_voiceless() ? verdict.gain : second_opinion(new_verdict);
    const float whole = body_spectrum_.head(layout_.bins).power().sum();
    Array gain{work_, layout_.bins}, blend{work_ + layout_.bins, layout_.bins};
    bands_.spread(gains, gain.data(), gain.size());
    bands_.spread(verdict.blend, blend.data(), blend.size());
    const auto remove_speech = [&](Array& body, const Array& estimate, const Array& playback) {
      auto y = body.head(layout_.bins);
      y -= gain * (y + blend * (estimate - y));
      if (playback_bits_ != 0) y += playback;
      body.tail(body.size() - layout_.bins) *= 1 - bands_.top(gains);
    };
    remove_speech(body_spectrum_.re, other_.re, playback_spectrum_.re);
    remove_speech(body_spectrum_.im, other_.im, playback_spectrum_.im);
    if (layout_.voiceless != 0) return 1;  // What a loudspeaker plays may be sudden.
    return restraint_->share(body_spectrum_.head(layout_.bins).power().sum(), whole, layout_);
  }

  Row second_opinion(bool new_verdict) {
    Heard& heard = *heard_;
    const Row power = power_of(other_);
    if (new_verdict) heard.suppressor.learn(heard.verdict, power, heard.echoing_air);
    return heard.suppressor.gains(heard.verdict, power);
  }

  const Layout& layout_;
  const wearer::Weights& weights_;
  const Memory& memory_;
  wearer::Bands bands_;
  float* work_;            // for the transforms, and for the wearer model between them
  LevelRatio* couplings_;  // the body channel over each reference
  LevelRatio* residue_;    // c over the air channel
  Restraint* restraint_;
  Heard* heard_;
  Channel body_;
  std::optional<Channel> air_[SOTTOVOCE_MAX_REFERENCES];
  Framing framing_;
  Canceller canceller_;
  std::uint32_t playback_bits_;  // the voiceless references, if there are others
  Array prediction_;
  Array playback_;  // their prediction, which is always subtracted
  Spectrum body_spectrum_;
  Spectrum playback_spectrum_;
  Spectrum other_;  // the air's spectrum, then D, then c
  Spectrum spare_;
  float* witness_ = nullptr;
};

}  // namespace sottovoce::stream
