// Semi-blind source separation by natural gradient, for one vector of bins.
//
// The outputs are e = y1 + d12 y2 and u = d22 y2, and the score function is φ(y) = y/|y|:
//
//   d12 -= η mean(φ(e) conj(u)) d22        d22 += η (1 - mean(φ(u) conj(u))) d22
//
// d22 stays real, and with z = y1/y2 the means are d22 mean(|y2| φ(z + d12)) and d22 mean|y2|,
// so a frame costs three loads and no complex product.
#pragma once

#include <complex>

#include "sottovoce/core/views.hpp"

namespace sottovoce::semi_bss {

/// One frame, for channels of unit RMS.
template <class Real>
struct Frame {
  Vector<Real> z_real;
  Vector<Real> z_imag;
  Vector<Real> weight;  ///< |y2| / frames
};

template <class Real>
struct Demixing {
  Vector<Real> d12_real = Vector<Real>::Zero();
  Vector<Real> d12_imag = Vector<Real>::Zero();
  Vector<Real> d22 = Vector<Real>::Ones();
};

/// Keeps φ(0) at 0.
inline constexpr double kTiny = 1e-30;

/// One step of both updates. `mean_air` is mean|y2|, the sum of the frames' weights.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN Demixing<Real> step(const Frame<Real>* frames, Index count,
                                                        const Vector<Real>& mean_air, Real rate,
                                                        const Demixing<Real>& d) {
  using Vec = Vector<Real>;
  Vec score_real = Vec::Zero();
  Vec score_imag = Vec::Zero();
  for (Index t = 0; t < count; ++t) {
    const Vec real = frames[t].z_real + d.d12_real;
    const Vec imag = frames[t].z_imag + d.d12_imag;
    const Vec weight = frames[t].weight * (real * real + Real(kTiny) + imag * imag).rsqrt();
    score_real += weight * real;
    score_imag += weight * imag;
  }
  const Vec pace = rate * d.d22.square();
  return {d.d12_real - pace * score_real, d.d12_imag - pace * score_imag,
          d.d22 + rate * (Real(1) - d.d22 * mean_air) * d.d22};
}

}  // namespace sottovoce::semi_bss
