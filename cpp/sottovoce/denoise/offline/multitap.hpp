// A multi-tap noise canceller for one strip of bins:
//
//   e[ω,τ] = y[ω,τ] - Σ_k g[k,ω] x[k,ω,τ]      x[k,ω,τ] = reference[ω + shift_k, τ - lag_k]
//
// g minimises Σ_τ w |e|² + Σ_k λ_k R_kk |g_k|², where R_jk = Σ_τ w conj(x_j) x_k. Each penalty λ is
// learned, so that a tap which the recording does not support fades away.
#pragma once

#include <array>

#include "sottovoce/core/views.hpp"
#include "sottovoce/denoise/offline/spectrogram.hpp"

namespace sottovoce::offline::multitap {

inline constexpr Index kLags = 2 * kMaxLag + 1;
inline constexpr Index kMaxTaps = (kMaxReferences + 2) * kLags;

/// Each reference in the same bin; the first in the bin below and the bin above; then the target.
using Signals = std::array<const Cell*, kMaxReferences + 3>;

/// How many frames the taps reach either way, in the same bin and in its neighbours (0 for none).
struct Span {
  Index same = 0;
  Index neighbours = 0;
  Index references = 1;

  constexpr Index target() const { return references + 2; }
  constexpr Range lags(Index signal) const {
    if (signal == target()) return {0, 1};
    if (signal < references) return {-same, 2 * same + 1};
    return {-neighbours, neighbours == 0 ? 0 : 2 * neighbours + 1};
  }
  /// The tap's row in R.
  constexpr Index row(Index signal, Index lag) const {
    for (Index before = 0; before < signal; ++before) lag += lags(before).size;
    return lag - lags(signal).first;
  }
  constexpr Index taps() const { return row(target(), 0); }
};

struct Tap {
  Cell gain;
  float penalty;
};

/// (signal, lag): every tap of the longest span, so that a short fit can start a longer one.
struct Filter {
  Tap* taps;

  Tap& at(Index signal, Index lag) const { return taps[signal * kLags + kMaxLag + lag]; }
};

/// Frames handled at once: their signals stay in the first-level cache.
inline constexpr Index kTileFrames = 128;

namespace detail {

/// sums[i] += Σ_τ weights[τ + i] products[τ], for `Count` values of i.
template <int Count>
EIGEN_ALWAYS_INLINE void correlate(const Lanes* weights, const Cell* products, Index frames,
                                   Cell* sums, Index stride) {
  Cell local[Count];
  SOTTOVOCE_UNROLL
  for (int i = 0; i < Count; ++i) local[i] = sums[i * stride];
  for (Index t = 0; t < frames; ++t) {
    Cell product;
    product = products[t];  // Assigned by vectors, whereas GCC would construct a copy by halves.
    SOTTOVOCE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Lanes& weight = weights[t + i];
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
SOTTOVOCE_FLATTEN inline void accumulate(const Signals& signals, const Lanes* weights, Range frames,
                                         Span span, MatrixView<Cell> sums) {
  Cell products[kTileFrames];
  for (Index a = 0; a < span.target(); ++a) {
    for (Index b = a; b <= span.target(); ++b) {
      const Range rows = span.lags(a);
      const Range cols = span.lags(b);
      for (Index d = a == b ? 0 : cols.first - rows.end() + 1; d < cols.end() - rows.first; ++d) {
        const Range lags = overlap(rows, {cols.first - d, cols.size});
        if (lags.size == 0) continue;
        const Cell* left = signals[a] + frames.first;
        const Cell* right = signals[b] + frames.first - d;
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

inline constexpr float kLoading = 1e-6F;
inline constexpr float kMaxPenalty = 10;

/// Gauss-Seidel sweeps from the filter's present taps. After its update a tap's penalty becomes
/// 1 / ((1 + λ) mean(R_kk |g_k|²)), which is MacKay's rule with the mean taken over the strip.
SOTTOVOCE_FLATTEN inline void refine(MatrixView<Cell> sums, Span span, Index sweeps,
                                     Filter filter) {
  const Index count = span.taps();
  std::array<Tap*, kMaxTaps> taps{};
  for (Index signal = 0; signal < span.target(); ++signal) {
    const Range lags = span.lags(signal);
    for (Index lag = lags.first; lag < lags.end(); ++lag) {
      taps[span.row(signal, lag)] = &filter.at(signal, lag);
    }
  }
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    for (Index j = 0; j < count; ++j) {
      Cell rest;
      rest = sums(j, count);
      for (Index k = 0; k < j; ++k) rest = rest - sums(k, j).conj_times(taps[k]->gain);
      for (Index k = j + 1; k < count; ++k) rest = rest - sums(j, k) * taps[k]->gain;
      Tap& tap = *taps[j];
      const Lanes own = sums(j, j).real + kLoading;
      tap.gain = rest * Lanes((own * (1 + tap.penalty)).inverse());
      const float support = (1 + tap.penalty) * (own * tap.gain.power()).mean();
      tap.penalty = 1 / std::max(support, 1 / kMaxPenalty);
    }
  }
}

/// Writes e.
SOTTOVOCE_FLATTEN inline void subtract(const Signals& signals, Index frames, Span span,
                                       Filter filter, Cell* residual) {
  in_blocks<4>(frames, [&](Index first, auto count) {
    constexpr int kCount = decltype(count)::value;
    Cell local[kCount];
    SOTTOVOCE_UNROLL
    for (int t = 0; t < kCount; ++t) local[t] = signals[span.target()][first + t];
    for (Index signal = 0; signal < span.target(); ++signal) {
      const Range lags = span.lags(signal);
      for (Index lag = lags.first; lag < lags.end(); ++lag) {
        const Cell gain = -filter.at(signal, lag).gain;
        SOTTOVOCE_UNROLL
        for (int t = 0; t < kCount; ++t)
          local[t].add_product(gain, signals[signal][first + t - lag]);
      }
    }
    SOTTOVOCE_UNROLL
    for (int t = 0; t < kCount; ++t) residual[first + t] = local[t];
  });
}

}  // namespace sottovoce::offline::multitap
