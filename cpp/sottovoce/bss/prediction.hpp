// The steps of weighted prediction error (WPE), for a vector of bins at once.
//
// Its correlations, Σ_τ w[τ] x_i[τ - a] conj(x_j[τ - b]), are Σ_τ w[τ + b] p[τ] with
// p[τ] = x_i[τ - a + b] conj(x_j[τ]). All that share a lag a - b share p, so each costs two real
// multiply-adds a frame, where a Hermitian matrix product would spend four.
#pragma once

#include <atomic>

#include "sottovoce/bss/bin_algebra.hpp"

namespace sottovoce::bss {

/// As many complex sums as stay in registers beside their operands.
inline constexpr int kMostShifts = 5;

/// GCC would read the vector again for each use, which makes the loads the limit.
template <class Real>
EIGEN_ALWAYS_INLINE Vector<Real> load_once(const Vector<Real>& from) {
  Vector<Real> value = load(from.data());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return value;
}
template <class Real>
EIGEN_ALWAYS_INLINE Complex<Real> load_once(const Complex<Real>& from) {
  return {load_once<Real>(from.real), load_once<Real>(from.imag)};
}

/// A sum of w[τ + shift] p[τ], and where it belongs.
template <class Real>
struct Correlation {
  Index shift;
  Complex<Real>* total;
};

/// Adds Σ_τ weights[τ + shift] x[τ] conj(y[τ]) to each of `count` correlations, up to `Count`.
template <class Real, int Count = kMostShifts>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void correlate(const Complex<Real>* x, const Complex<Real>* y,
                                                   const Vector<Real>* weights, Range frames,
                                                   const Correlation<Real>* wanted, Index count) {
  if constexpr (Count > 1) {
    if (count < Count) return correlate<Real, Count - 1>(x, y, weights, frames, wanted, count);
  }
  Complex<Real> sums[Count];
  const Vector<Real>* shifted[Count];
  SOTTOVOCE_UNROLL
  for (int n = 0; n < Count; ++n) {
    sums[n] = Complex<Real>::constant(0);
    shifted[n] = weights + wanted[n].shift;
  }
  for (Index t = frames.first; t < frames.end(); ++t) {
    const Complex<Real> product = load_once(y[t]).conj_times(load_once(x[t]));
    SOTTOVOCE_UNROLL
    for (int n = 0; n < Count; ++n) {
      const Vector<Real> weight = load_once<Real>(shifted[n][t]);
      sums[n].real += weight * product.real;
      sums[n].imag += weight * product.imag;
    }
  }
  SOTTOVOCE_UNROLL
  for (int n = 0; n < Count; ++n) *wanted[n].total = *wanted[n].total + sums[n];
}

/// Solves a g = b by the factors L D Lᴴ, for a positive definite `a` of which only the lower
/// triangle is read. `system` is `a` above bᴴ, and gᴴ takes the place of bᴴ. No pivot is taken to
/// be under `least`.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void solve_hermitian(Matrix<Real> system, Real least) {
  const Index size = system.cols;
  for (Index j = 0; j < size; ++j) {
    // Column j above the diagonal is free, so it holds row j of -conj(L D).
    for (Index i = j; i < system.rows; ++i) {
      Complex<Real> sum = system(i, j);
      for (Index k = 0; k < j; ++k) sum.add_product(system(i, k), system(k, j));
      if (i == j) {
        system(j, j).real = sum.real.max(least).inverse();
        continue;
      }
      system(i, j) = sum * system(j, j).real;
      if (i < size) system(j, i) = -sum.conj();
    }
  }
  for (Index i = size; i < system.rows; ++i) {
    for (Index j = size - 1; j > 0; --j) {
      const Complex<Real> known = -system(i, j);
      for (Index k = 0; k < j; ++k) system(i, k).add_product(known, system(j, k));
    }
  }
}

/// y[τ] = x[τ] - Σ_n filter[n] past[n][τ], over `count` delayed series.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void subtract_filtered(const Complex<Real>* x,
                                                           const Complex<Real>* const* past,
                                                           const Complex<Real>* filter, Index count,
                                                           Range frames, Complex<Real>* y) {
  const auto block = [&](Index first, auto size) {
    constexpr int kSize = decltype(size)::value;
    Complex<Real> sums[kSize];
    SOTTOVOCE_UNROLL
    for (int t = 0; t < kSize; ++t) sums[t] = x[first + t];
    for (Index n = 0; n < count; ++n) {
      const Complex<Real> tap = -filter[n];
      SOTTOVOCE_UNROLL
      for (int t = 0; t < kSize; ++t) sums[t].add_product(tap, past[n][first + t]);
    }
    SOTTOVOCE_UNROLL
    for (int t = 0; t < kSize; ++t) y[first + t] = sums[t];
  };
  in_blocks<5>(frames.end(), block, frames.first);
}

}  // namespace sottovoce::bss
