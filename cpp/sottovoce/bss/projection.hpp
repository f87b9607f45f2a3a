// Ono's iterative projection for one vector of bins. Given each source's variance r_k,
//
//   V_k = mean(x xᴴ / r_k)        w_k ← (W V_k)⁻¹ e_k, scaled to w_kᴴ V_k w_k = 1
//
// The solvers take the present outputs y = W x in place of x, and find the matrix that improves
// them. That is the same update, but its covariances are nearly diagonal, so a source that lies
// 60 dB under another is not lost to rounding in float32.
#pragma once

#include <limits>

#include "sottovoce/bss/bin_algebra.hpp"

namespace sottovoce::bss {

/// Adds the microphones' noise floor to a weighted covariance, and enough on its diagonal that
/// rounding cannot leave it indefinite. `gram` is W Wᴴ, which is how the outputs hear white noise.
template <class Real>
void regularise(const SmallMatrix<Real>& gram, const Vector<Real>& mean_weight,
                SmallMatrix<Real>& v) {
  const Vector<Real> floor = Real(kNoiseFloor) * mean_weight;
  const Real loading = 1 + static_cast<Real>(4 * v.rows()) * std::numeric_limits<Real>::epsilon();
  for (Index i = 0; i < v.rows(); ++i) {
    for (Index j = 0; j < v.cols(); ++j) v(i, j) = v(i, j) + gram(i, j) * floor;
    v(i, i).real *= loading;
  }
}

/// Replaces row `k` of `w` by the best one for its weighted covariance `v`.
template <class Real>
void project(const SmallMatrix<Real>& v, Index k, SmallMatrix<Real>& w) {
  auto column = SmallMatrix<Real>::identity(w.rows(), {k, 1});
  solve((w * v).view(), column.view());
  const SmallMatrix<Real> row = column.adjoint();
  const Vector<Real> power = (row * v * column)(0, 0).real.abs();
  const Vector<Real> scale = (power + std::numeric_limits<Real>::min()).sqrt().inverse();
  for (Index c = 0; c < w.cols(); ++c) w(k, c) = row(0, c) * scale;
}

}  // namespace sottovoce::bss
