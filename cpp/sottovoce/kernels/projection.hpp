// Ono's iterative projection for one vector of bins. Given each source's variance r_k,
//
//   V_k = mean(x xᴴ / r_k)        w_k ← (W V_k)⁻¹ e_k, scaled to w_kᴴ V_k w_k = 1
//
// The steps here take the present outputs y = W x in place of x, and find the matrix that improves
// them. That is the same update, but its covariances are nearly diagonal, so a source that lies
// 60 dB under another is not lost to rounding in float32.
#pragma once

#include "sottovoce/kernels/bin_algebra.hpp"

namespace sottovoce::bss {

/// The weight of |w_k|² in the objective. It bounds W where the microphones hear nothing.
inline constexpr double kRidge = 1e-10;

namespace detail {

/// Frames that stay in the first-level cache while every pair of channels is visited.
inline constexpr Index kTileFrames = 32;

/// Calls `call(size)` with a compile-time `size` from 1 to `kMaxChannels`.
template <int Size = kMaxChannels, class Call>
EIGEN_ALWAYS_INLINE void with_fixed_size(Index size, const Call& call) {
  if (size == Size) return call(std::integral_constant<int, Size>{});
  if constexpr (Size > 1) with_fixed_size<Size - 1>(size, call);
}

/// Adds Σ_τ weight_k y_i conj(y_j) to entry (i, j) of each of `Count` matrices.
template <int Count, bool Diagonal, class Real>
EIGEN_ALWAYS_INLINE void add_entry(Matrix<Real> outputs, MatrixView<const Vector<Real>> weights,
                                   Index i, Index j, SmallMatrix<Real>* covariances) {
  Complex<Real> sums[Count];
  SOTTOVOCE_UNROLL
  for (int k = 0; k < Count; ++k) sums[k] = Complex<Real>::constant(0);
  for (Index t = 0; t < outputs.rows; ++t) {
    const Complex<Real> product = outputs(t, i) * outputs(t, Diagonal ? i : j).conj();
    SOTTOVOCE_UNROLL
    for (int k = 0; k < Count; ++k) {
      sums[k].real += weights(t, k) * product.real;
      if (!Diagonal) sums[k].imag += weights(t, k) * product.imag;
    }
  }
  SOTTOVOCE_UNROLL
  for (int k = 0; k < Count; ++k) covariances[k](i, j) = covariances[k](i, j) + sums[k];
}

template <int Count, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void add_upper_triangles(Matrix<Real> outputs,
                                                             MatrixView<const Vector<Real>> weights,
                                                             SmallMatrix<Real>* covariances) {
  for (Index i = 0; i < outputs.cols; ++i) {
    add_entry<Count, true>(outputs, weights, i, i, covariances);
    for (Index j = i + 1; j < outputs.cols; ++j) {
      add_entry<Count, false>(outputs, weights, i, j, covariances);
    }
  }
}

template <int Channels, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void transform(const SmallMatrix<Real>& matrix,
                                                   Matrix<Real> outputs) {
  const Complex<Real>* __restrict entries = &matrix(0, 0);
  for (Index t = 0; t < outputs.rows; ++t) {
    Complex<Real> y[Channels];
    SOTTOVOCE_UNROLL
    for (int c = 0; c < Channels; ++c) y[c] = outputs(t, c);
    for (int r = 0; r < Channels; ++r) {
      Complex<Real> sum = entries[r * Channels] * y[0];
      SOTTOVOCE_UNROLL
      for (int c = 1; c < Channels; ++c) sum.add_product(entries[r * Channels + c], y[c]);
      outputs(t, r) = sum;
    }
  }
}

}  // namespace detail

/// covariances[k] = mean(weight_k y yᴴ), for `outputs` (frame, channel) and `weights` (frame, k).
template <class Real>
void weighted_covariances(Matrix<Real> outputs, MatrixView<const Vector<Real>> weights,
                          SmallMatrix<Real>* covariances) {
  const Index size = outputs.cols;
  for (Index k = 0; k < weights.cols; ++k) {
    covariances[k].resize(size, size);
    std::fill_n(&covariances[k](0, 0), size * size, Complex<Real>::constant(0));
  }
  in_pieces({0, outputs.rows}, detail::kTileFrames, [&](Range frames) {
    in_blocks<4>(weights.cols, [&](Index first, auto count) {
      detail::add_upper_triangles<decltype(count)::value>(
          outputs.rows_in(frames), weights.rows_in(frames).cols_in({first, count}),
          covariances + first);
    });
  });
  const Vector<Real> share = Vector<Real>::Constant(1 / static_cast<Real>(outputs.rows));
  for (Index k = 0; k < weights.cols; ++k) {
    for (Index i = 0; i < size; ++i) {
      for (Index j = i; j < size; ++j) {
        covariances[k](i, j) = covariances[k](i, j) * share;
        covariances[k](j, i) = covariances[k](i, j).conj();
      }
    }
  }
}

/// y ← matrix y, in every frame.
template <class Real>
void transform(const SmallMatrix<Real>& matrix, Matrix<Real> outputs) {
  detail::with_fixed_size(
      outputs.cols, [&](auto size) { detail::transform<decltype(size)::value>(matrix, outputs); });
}

/// Adds the ridge, as the outputs of `demixing` see it, and enough on the diagonal that rounding
/// cannot leave a covariance indefinite.
template <class Real>
void regularise(const SmallMatrix<Real>& demixing, SmallMatrix<Real>* covariances, Index count) {
  const SmallMatrix<Real> gram = demixing * demixing.adjoint();
  const Vector<Real> ridge = Vector<Real>::Constant(Real(kRidge));
  const Real loading = 1 + static_cast<Real>(4 * gram.rows()) * Eigen::NumTraits<Real>::epsilon();
  for (Index k = 0; k < count; ++k) {
    SmallMatrix<Real>& v = covariances[k];
    for (Index i = 0; i < v.rows(); ++i) {
      for (Index j = 0; j < v.cols(); ++j) v(i, j) = v(i, j) + gram(i, j) * ridge;
      v(i, i).real *= loading;
    }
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
