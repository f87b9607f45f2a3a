// The passes that separation makes over the frames of one bin. Here vectors run along frames, so a
// bin's outputs, (vector of frames, channel), stay in the first-level cache from pass to pass.
// The bin's matrices are one `lane` of those in bin_algebra.hpp.
#pragma once

#include "sottovoce/bss/bin_algebra.hpp"

namespace sottovoce::bss {

/// Where the powers of the first few outputs go. By default, nowhere.
template <class Real>
struct PowerSink {
  TensorView<Real> powers{{}, 0};  ///< [source](lane, frame)
  Real floor = 0;
  bool adds = false;  ///< Add to what is there, in place of the floor.

  EIGEN_ALWAYS_INLINE void put(Index source, Index lane, Index t, const Complex<Real>& y) const {
    Real* cell = &powers[source](lane, t * kLanes<Real>);
    const Vector<Real> base = adds ? load(cell) : Vector<Real>::Constant(floor);
    store(cell, base + y.real * y.real + y.imag * y.imag);
  }
};

namespace detail {

/// Outputs that stay in cache while every pair of channels is visited.
inline constexpr Index kTileBytes = 16384;

/// Calls `call(size)` with a compile-time `size` from 1 to `kMaxChannels`.
template <int Size = kMaxChannels, class Call>
EIGEN_ALWAYS_INLINE void with_fixed_size(Index size, const Call& call) {
  if (size == Size) return call(std::integral_constant<int, Size>{});
  if constexpr (Size > 1) with_fixed_size<Size - 1>(size, call);
}

/// Calls `add(k, real, imag)` with Σ_τ weight_k term(y), for each of `Count` weights.
template <int Count, class Real, class Term, class Add>
EIGEN_ALWAYS_INLINE void sum_frames(Matrix<Real> outputs, MatrixView<const Real> weights,
                                    const Term& term, const Add& add) {
  Complex<Real> sums[Count];
  SOTTOVOCE_UNROLL
  for (int k = 0; k < Count; ++k) sums[k] = Complex<Real>::constant(0);
  for (Index t = 0; t < outputs.rows; ++t) {
    const Complex<Real> value = term(outputs.row(t));
    SOTTOVOCE_UNROLL
    for (int k = 0; k < Count; ++k) {
      const Vector<Real> weight = load(&weights(k, t * kLanes<Real>));
      sums[k].real += weight * value.real;
      sums[k].imag += weight * value.imag;
    }
  }
  SOTTOVOCE_UNROLL
  for (int k = 0; k < Count; ++k) add(k, sums[k].real.sum(), sums[k].imag.sum());
}

template <int Count, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void add_upper_triangles(Matrix<Real> outputs,
                                                             MatrixView<const Real> weights,
                                                             SmallMatrix<Real>* v, Index lane) {
  using Number = Complex<Real>;
  // The diagonal is real, so its entries travel in pairs.
  for (Index i = 0; i < outputs.cols; i += 2) {
    const Index j = std::min(i + 1, outputs.cols - 1);
    sum_frames<Count>(
        outputs, weights, [&](const Number* y) { return Number{y[i].power(), y[j].power()}; },
        [&](int k, Real first, Real second) {
          v[k](i, i).real[lane] += first;
          if (j != i) v[k](j, j).real[lane] += second;
        });
  }
  for (Index i = 0; i < outputs.cols; ++i) {
    for (Index j = i + 1; j < outputs.cols; ++j) {
      sum_frames<Count>(
          outputs, weights, [&](const Number* y) { return y[j].conj_times(y[i]); },
          [&](int k, Real real, Real imag) {
            v[k](i, j).real[lane] += real;
            v[k](i, j).imag[lane] += imag;
          });
    }
  }
}

template <int Channels, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void transform(const SmallMatrix<Real>& matrix, Index lane,
                                                   Matrix<Real> outputs, PowerSink<Real> sink,
                                                   const Complex<Real>* upcoming) {
  Complex<Real> entries[Channels][Channels];
  for (int r = 0; r < Channels; ++r) {
    for (int c = 0; c < Channels; ++c) entries[r][c] = matrix(r, c).broadcast(lane);
  }
  for (Index t = 0; t < outputs.rows; ++t) {
    Complex<Real> y[Channels];
    SOTTOVOCE_UNROLL
    for (int c = 0; c < Channels; ++c) y[c] = outputs(t, c);
    for (int r = 0; r < Channels; ++r) {
      fetch_for_later(upcoming + t * Channels + r);
      Complex<Real> sum = entries[r][0] * y[0];
      SOTTOVOCE_UNROLL
      for (int c = 1; c < Channels; ++c) sum.add_product(entries[r][c], y[c]);
      outputs(t, r) = sum;
      if (r < sink.powers.count) sink.put(r, lane, t, sum);
    }
  }
}

}  // namespace detail

/// Adds Σ_τ weight_k y yᴴ to the upper triangle of `sums[k]`, for `weights` of shape (k, frame).
template <class Real>
void add_weighted_products(Matrix<Real> outputs, MatrixView<const Real> weights,
                           SmallMatrix<Real>* sums, Index lane) {
  const Index tile = detail::kTileBytes / (outputs.cols * Index{sizeof(Complex<Real>)});
  in_pieces({0, outputs.rows}, tile, [&](Range rows) {
    const Range frames{rows.first * kLanes<Real>, rows.size * kLanes<Real>};
    in_blocks<4>(weights.rows, [&](Index first, auto count) {
      detail::add_upper_triangles<decltype(count)::value>(
          outputs.rows_in(rows), weights.rows_in({first, count}).cols_in(frames), sums + first,
          lane);
    });
  });
}

/// y ← matrix y, in every frame. Meanwhile it fetches as many `upcoming` outputs.
template <class Real>
void transform(const SmallMatrix<Real>& matrix, Index lane, Matrix<Real> outputs,
               PowerSink<Real> sink, const Complex<Real>* upcoming) {
  detail::with_fixed_size(outputs.cols, [&](auto size) {
    detail::transform<decltype(size)::value>(matrix, lane, outputs, sink, upcoming);
  });
}

template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void measure(Index lane, Matrix<Real> outputs,
                                                 PowerSink<Real> sink) {
  for (Index k = 0; k < sink.powers.count; ++k) {
    for (Index t = 0; t < outputs.rows; ++t) sink.put(k, lane, t, outputs(t, k));
  }
}

}  // namespace sottovoce::bss
