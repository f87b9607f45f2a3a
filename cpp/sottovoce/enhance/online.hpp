// One hop of the causal enhancer: from a hop of each channel to the noise in the air channel.
//
// The wearer model steps every 16 ms and a hop is shorter, so several copies take turns. Each then
// sees frames as far apart as it was trained on, and no hop is shaped by a stale verdict.
#pragma once

#include <optional>

#include "sottovoce/denoise/online/channel.hpp"
#include "sottovoce/denoise/online/framing.hpp"
#include "sottovoce/enhance/causal.hpp"
#include "sottovoce/enhance/fallback.hpp"
#include "sottovoce/enhance/mixer.hpp"

namespace sottovoce::stream {

class Enhancer {
 public:
  static constexpr wearer::Primary kPrimary = wearer::Primary::kAir;

  Enhancer(const Layout& layout, const wearer::Weights& weights, Memory& memory)
      : layout_(layout),
        weights_(weights),
        memory_(memory),
        bands_(layout.bins, layout.bin_hz()),
        body_(layout, memory),
        air_(layout, memory),
        framing_(layout, layout.hop, memory.fixed.take<float>(Fft::work_size(layout.fft)), memory),
        mixer_(layout.bins, memory.fixed),
        scratch_(memory.fixed.take<enhance::Causal::Scratch>()),
        fallback_(memory.learned.take<enhance::Fallback>()),
        turn_(memory.heard.take<std::uint32_t>()),
        body_spectrum_(memory.fixed.spectrum(layout.bins)),
        air_spectrum_(memory.fixed.spectrum(layout.fft / 2)),
        projected_(memory.fixed.spectrum(layout.bins)) {
    for (Index copy = 0; copy < copies(); ++copy) {
      copies_[copy].emplace(layout.bins, memory.learned, memory.heard, memory.fixed);
    }
  }

  void prepare() { framing_.prepare(); }

  float step(const Hop& hop, Array& noise) {
    while (!(body_.take(hop.body) && air_.take(row(hop.air, 0)))) forget();
    if ((body_.history() == 0).all()) {  // Nothing tells the wearer from the room, so all is kept.
      framing_.skip(noise);
      return 0;
    }
    framing_.analyse(body_.history(), body_spectrum_);
    framing_.analyse(air_.history(), air_spectrum_);
    *turn_ = (*turn_ + 1) % static_cast<std::uint32_t>(copies());
    const bool frozen = hop.frozen || body_.has_gap() || air_.has_gap() || air_.has_silence();
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every turn has a copy.
    copies_[*turn_]->step(weights_, bands_, body_spectrum_, air_spectrum_.head(layout_.bins),
                          frozen, projected_, *scratch_);

    const wearer::Verdict& verdict = scratch_->verdict;
    const bool silent = (air_.history() == 0).all();
    fallback_->follow(scratch_->seen, verdict, silent, layout_.hop_seconds());
    const float unit = air_.unit() > 0 ? air_.unit() : body_.unit();
    const float share = silent ? 1 : fallback_->share();
    wearer::Row stand_in = wearer::Row::Zero();
    if (share > 0) stand_in = verdict.body_share * fallback_->equaliser(body_.unit() / unit);
    mixer_.keep_only_noise(bands_, verdict, share, stand_in, body_spectrum_, projected_,
                           air_spectrum_);

    // Only a restored state that no enhancer made, or a fault of ours, could fail this.
    if (!std::isfinite(air_spectrum_.re.sum() + air_spectrum_.im.sum() + verdict.voice)) {
      forget();
      framing_.skip(noise);
      return 0;
    }
    framing_.synthesise(air_spectrum_, unit, noise);
    return verdict.voice;
  }

 private:
  static constexpr int kMostCopies = 4;

  Index copies() const { return layout_.window / layout_.hop / 2; }

  void forget() const {
    memory_.learned.clear();
    memory_.heard.clear();
  }

  const Layout& layout_;
  const wearer::Weights& weights_;
  const Memory& memory_;
  wearer::Bands bands_;
  Channel body_;
  Channel air_;
  Framing framing_;
  enhance::Mixer mixer_;
  enhance::Causal::Scratch* scratch_;
  enhance::Fallback* fallback_;
  std::uint32_t* turn_;
  Spectrum body_spectrum_;
  Spectrum air_spectrum_;
  Spectrum projected_;
  std::optional<enhance::Causal> copies_[kMostCopies];
};

}  // namespace sottovoce::stream
