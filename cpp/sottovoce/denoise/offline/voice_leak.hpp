// The wearer's voice in the air channel, for one strip of bins: air = b speech + noise.
//
// An estimate ŝ of the speech is uncorrelated with the noise in either channel, so
// b = Σ conj(ŝ) air / Σ conj(ŝ) body, with each frame weighted by 1 / the air's noise power.
#pragma once

#include "sottovoce/denoise/offline/strips.hpp"

namespace sottovoce::joint {

template <class Real>
class VoiceLeak {
 public:
  EIGEN_ALWAYS_INLINE void add(const Cell<Real>& speech, const Cell<Real>& body,
                               const Cell<Real>& air, const Lanes<Real>& weight) {
    const Cell<Real> weighted = speech * weight;
    with_air_ = with_air_ + weighted.conj_times(air);
    with_body_ = with_body_ + weighted.conj_times(body);
    variance_ += speech.power() * weight;
  }

  /// b, shrunk to zero unless the strip's correlation with the air is well above chance.
  Cell<Real> path() const {
    const Real evidence = (with_air_.power() / (variance_ + kTiny)).mean();  // 1 by chance
    const Real trust = 1 - kChance / std::max(evidence, kChance);
    return with_body_.conj_times(with_air_) * Lanes<Real>(trust / (with_body_.power() + kTiny));
  }

 private:
  static constexpr Real kChance = 3;
  static constexpr Real kTiny = Real(1e-9);

  Cell<Real> with_air_ = Cell<Real>::constant(0);
  Cell<Real> with_body_ = Cell<Real>::constant(0);
  Lanes<Real> variance_ = Lanes<Real>::Zero();
};

}  // namespace sottovoce::joint
