// A multi-tap noise canceller for one strip of bins:
//
//   e[ω,τ] = y[ω,τ] - Σ_k g[k,ω] x[k,ω,τ]      x[k,ω,τ] = reference[ω + shift_k, τ - lag_k]
//
// g minimises Σ_τ w |e|² + Σ_k λ_k R_kk |g_k|², where R_jk = Σ_τ w conj(x_j) x_k. Each penalty λ is
// learned, so that a tap which the recording does not support fades away.
#pragma once

#include <array>

#include "sottovoce/core/views.hpp"
#include "sottovoce/denoise/offline/strips.hpp"

namespace sottovoce::multitap {

using joint::Cell;
using joint::Lanes;

/// The reference in the same bin, the one below and the one above; then the channel to be cleaned.
enum Signal : std::uint8_t { kSame, kBelow, kAbove, kTarget, kSignals };

inline constexpr Index kMaxLag = 8;
inline constexpr Index kLags = 2 * kMaxLag + 1;
inline constexpr Index kMaxTaps = kTarget * kLags;
/// How many frames of zeros must lie before and after every signal and the weights.
inline constexpr Index kMargin = 2 * kMaxLag;

template <class Real>
using Signals = std::array<const Cell<Real>*, kSignals>;

/// How many frames the taps reach either way, in the same bin and in its neighbours (0 for none).
struct Span {
  Index same = 0;
  Index neighbours = 0;

  constexpr Range lags(Index signal) const {
    if (signal == kTarget) return {0, 1};
    if (signal == kSame) return {-same, 2 * same + 1};
    return {-neighbours, neighbours == 0 ? 0 : 2 * neighbours + 1};
  }
  /// The tap's row in R.
  constexpr Index row(Index signal, Index lag) const {
    for (Index before = 0; before < signal; ++before) lag += lags(before).size;
    return lag - lags(signal).first;
  }
  constexpr Index taps() const { return row(kTarget, 0); }
};

template <class Real>
struct Tap {
  Cell<Real> gain = Cell<Real>::constant(0);
  Real penalty = 0;
};

/// Every tap of the longest span, so that a short fit can start a longer one.
template <class Real>
struct Filter {
  std::array<Tap<Real>, kMaxTaps> taps;

  Tap<Real>& at(Index signal, Index lag) { return taps[signal * kLags + kMaxLag + lag]; }
};

/// Frames handled at once: their signals stay in the first-level cache.
inline constexpr Index kTileFrames = 128;

namespace detail {

/// sums[i] += Σ_τ weights[τ + i] products[τ], for `Count` values of i.
template <int Count, class Real>
EIGEN_ALWAYS_INLINE void correlate(const Lanes<Real>* weights, const Cell<Real>* products,
                                   Index frames, Cell<Real>* sums, Index stride) {
  Cell<Real> local[Count];
  SOTTOVOCE_UNROLL
  for (int i = 0; i < Count; ++i) local[i] = sums[i * stride];
  for (Index t = 0; t < frames; ++t) {
    Cell<Real> product;
    product = products[t];  // Assigned by vectors, whereas GCC would construct a copy by halves.
    SOTTOVOCE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Lanes<Real>& weight = weights[t + i];
      local[i].real += weight * product.real;
      local[i].imag += weight * product.imag;
    }
  }
  SOTTOVOCE_UNROLL
  for (int i = 0; i < Count; ++i) sums[i * stride] = local[i];
}

}  // namespace detail

/// Adds at most `kTileFrames` frames to the upper triangle of R, whose last column is the target's.
/// Along a diagonal of R only the weights move, so each product serves a whole diagonal.
template <class Real>
SOTTOVOCE_FLATTEN void accumulate(const Signals<Real>& signals, const Lanes<Real>* weights,
                                  Range frames, Span span, MatrixView<Cell<Real>> sums) {
  Cell<Real> products[kTileFrames];
  for (Index a = 0; a < kTarget; ++a) {
    for (Index b = a; b < kSignals; ++b) {
      const Range rows = span.lags(a);
      const Range cols = span.lags(b);
      for (Index d = a == b ? 0 : cols.first - rows.end() + 1; d < cols.end() - rows.first; ++d) {
        const Range lags = overlap(rows, {cols.first - d, cols.size});
        if (lags.size == 0) continue;
        const Cell<Real>* left = signals[a] + frames.first;
        const Cell<Real>* right = signals[b] + frames.first - d;
        for (Index t = 0; t < frames.size; ++t) products[t] = left[t].conj_times(right[t]);
        in_blocks<5>(lags.size, [&](Index done, auto count) {
          const Index lag = lags.first + done;
          detail::correlate<decltype(count)::value>(
              weights + frames.first + lag, products, frames.size,
              &sums(span.row(a, lag), span.row(b, lag + d)), sums.stride + 1);
        });
      }
    }
  }
}

inline constexpr double kLoading = 1e-6;
inline constexpr double kMaxPenalty = 10;

/// Gauss-Seidel sweeps from the filter's present taps. After its update a tap's penalty becomes
/// 1 / ((1 + λ) mean(R_kk |g_k|²)), which is MacKay's rule with the mean taken over the strip.
template <class Real>
SOTTOVOCE_FLATTEN void refine(MatrixView<Cell<Real>> sums, Span span, Index sweeps,
                              Filter<Real>& filter) {
  const Index count = span.taps();
  std::array<Tap<Real>*, kMaxTaps> taps{};
  for (Index signal = 0; signal < kTarget; ++signal) {
    const Range lags = span.lags(signal);
    for (Index lag = lags.first; lag < lags.end(); ++lag) {
      taps[span.row(signal, lag)] = &filter.at(signal, lag);
    }
  }
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    for (Index j = 0; j < count; ++j) {
      Cell<Real> rest;
      rest = sums(j, count);
      for (Index k = 0; k < j; ++k) rest = rest - sums(k, j).conj_times(taps[k]->gain);
      for (Index k = j + 1; k < count; ++k) rest = rest - sums(j, k) * taps[k]->gain;
      Tap<Real>& tap = *taps[j];
      const Lanes<Real> own = sums(j, j).real + Real(kLoading);
      tap.gain = rest * Lanes<Real>((own * (1 + tap.penalty)).inverse());
      const Real support = (1 + tap.penalty) * (own * tap.gain.power()).mean();
      tap.penalty = 1 / std::max(support, Real(1 / kMaxPenalty));
    }
  }
}

/// Writes e.
template <class Real>
SOTTOVOCE_FLATTEN void subtract(const Signals<Real>& signals, Index frames, Span span,
                                Filter<Real>& filter, Cell<Real>* residual) {
  in_blocks<4>(frames, [&](Index first, auto count) {
    constexpr int kCount = decltype(count)::value;
    Cell<Real> local[kCount];
    SOTTOVOCE_UNROLL
    for (int t = 0; t < kCount; ++t) local[t] = signals[kTarget][first + t];
    for (Index signal = 0; signal < kTarget; ++signal) {
      const Range lags = span.lags(signal);
      for (Index lag = lags.first; lag < lags.end(); ++lag) {
        const Cell<Real> gain = -filter.at(signal, lag).gain;
        SOTTOVOCE_UNROLL
        for (int t = 0; t < kCount; ++t)
          local[t].add_product(gain, signals[signal][first + t - lag]);
      }
    }
    SOTTOVOCE_UNROLL
    for (int t = 0; t < kCount; ++t) residual[first + t] = local[t];
  });
}

}  // namespace sottovoce::multitap
