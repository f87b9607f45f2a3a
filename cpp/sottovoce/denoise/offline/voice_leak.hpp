// The wearer's voice in the air channel, for one strip of bins: air = b speech + noise.
//
// An estimate ŝ of the speech is uncorrelated with the noise in either channel, so
// b = Σ conj(ŝ) air / Σ conj(ŝ) body, with each frame weighted by 1 / the air's noise power.
#pragma once

#include "sottovoce/denoise/offline/strips.hpp"

namespace sottovoce::offline {

class VoiceLeak {
 public:
  EIGEN_ALWAYS_INLINE void add(const Cell& speech, const Cell& body, const Cell& air,
                               const Lanes& weight) {
    const Cell weighted = speech * weight;
    with_air_ = with_air_ + weighted.conj_times(air);
    with_body_ = with_body_ + weighted.conj_times(body);
    variance_ += speech.power() * weight;
  }

  /// b, shrunk to zero unless the strip's correlation with the air is well above chance.
  Cell path() const {
    const float evidence = (with_air_.power() / (variance_ + kTiny)).mean();  // 1 by chance
    const float trust = 1 - kChance / std::max(evidence, kChance);
    return with_body_.conj_times(with_air_) * Lanes(trust / (with_body_.power() + kTiny));
  }

 private:
  static constexpr float kChance = 3;
  static constexpr float kTiny = 1e-9F;

  Cell with_air_ = Cell::constant(0);
  Cell with_body_ = Cell::constant(0);
  Lanes variance_ = Lanes::Zero();
};

}  // namespace sottovoce::offline
