// Itakura-Saito tensor factorisation (Tajiri, Kameoka and Toda) on a range of frames:
//
//   V[c,τ,ω] ≈ X[c,τ,ω] = Σ_i a[c,i,ω] S[i,τ,ω]      S[i,τ,ω] = Σ_{k in source i} h[τ,k] w[k,ω]
//
// Each factor's update is a ratio of two sums, one weighted by V/X² and one by 1/X. The
// `accumulate_*` steps add to those sums, one cache-sized tile at a time, and `apply` uses them.
// IS-NMF is the case of one source, which has one channel and no gains.
//
// Vectors run along bins. Scale V to a mean near 1 and keep it positive. In the padding after the
// last bin, w must be 0 and V must be `kModelFloor`.
#pragma once

#include <array>
#include <limits>

#include "sottovoce/kernels/log_sum.hpp"
#include "sottovoce/kernels/products.hpp"

namespace sottovoce::ntf {

/// Added to X, so that a cell which no template covers stays finite.
inline constexpr double kModelFloor = 1e-15;

template <class Real, int Sources>
struct Model {
  TensorView<Real> gains;              ///< [channel](source, bin); unused with one source
  MatrixView<Real> templates;          ///< (template, bin)
  MatrixView<Real> activations;        ///< (frame, template)
  std::array<Range, Sources> sources;  ///< the templates that each source owns

  Model frames_in(Range frames) const {
    return {gains, templates, activations.rows_in(frames), sources};
  }
  Model bins_in(Range bins) const {
    return {Sources == 1 ? gains : gains.cols_in(bins), templates.cols_in(bins), activations,
            sources};
  }
};

/// The two sums behind one factor's update, each in that factor's shape.
template <class Real>
struct Statistics {
  MatrixView<Real> numerator;
  MatrixView<Real> denominator;

  Statistics rows_in(Range rows) const {
    return {numerator.rows_in(rows), denominator.rows_in(rows)};
  }
  Statistics cols_in(Range cols) const {
    return {numerator.cols_in(cols), denominator.cols_in(cols)};
  }
  void clear() const {
    numerator.array().setZero();
    denominator.array().setZero();
  }
};

// Sums over bins want a wide tile and sums over frames a tall one.
inline constexpr Index kWideFrames = kBlockRows;
inline constexpr Index kWideBins = 640;
inline constexpr Index kTallFrames = 64;
template <class Real>
inline constexpr Index kTallBins = Index{kBlockVectors} * kLanes<Real>;

/// How many elements of `scratch` the steps below need, for so many frames and padded bins.
template <class Real>
constexpr Index scratch_size(Index sources, Index frames, Index bins) {
  const Index wide = std::min(frames, kWideFrames) * std::min(bins, kWideBins);
  const Index tall = std::min(frames, kTallFrames) * std::min(bins, kTallBins<Real>);
  return 2 * sources * std::max(wide, tall);
}

/// Writes S[source], of shape (frame, bin).
template <class Real, int Sources>
void source_power(const Model<Real, Sources>& model, Index source, MatrixView<Real> out) {
  const Range owned = model.sources[source];
  multiply<Write::kAssign, Real>(strided(model.activations.cols_in(owned).read_only()),
                                 model.templates.rows_in(owned), out);
}

namespace detail {

/// The model on one tile. Each source has two matrices in `scratch`; the second starts as S.
template <class Real, int Sources>
struct Tile {
  using Vec = Vector<Real>;

  Tile(TensorView<const Real> tile_powers, const Model<Real, Sources>& model, Real* scratch)
      : powers(tile_powers),
        gains(model.gains),
        frames(powers.front.rows),
        bins(powers.front.cols),
        planes{{scratch, frames, bins, bins}, Index{2} * Sources, frames * bins} {
    for (Index i = 0; i < Sources; ++i) source_power(model, i, weights(i).denominator);
  }

  Statistics<Real> weights(Index source) const {
    return {planes[2 * source], planes[2 * source + 1]};
  }

  EIGEN_ALWAYS_INLINE Vec source(Index i, Index frame, Index bin) const {
    return load(&weights(i).denominator(frame, bin));
  }

  /// 1/X
  EIGEN_ALWAYS_INLINE Vec precision(Index channel, Index frame, Index bin) const {
    if constexpr (Sources == 1) return (source(0, frame, bin) + Real(kModelFloor)).inverse();
    Vec sum = Vec::Constant(Real(kModelFloor));
    SOTTOVOCE_UNROLL
    for (int i = 0; i < Sources; ++i) sum += load(&gains[channel](i, bin)) * source(i, frame, bin);
    return sum.inverse();
  }

  Index channels() const { return Sources == 1 ? 1 : powers.count; }

  TensorView<const Real> powers;
  TensorView<const Real> gains;
  Index frames;
  Index bins;
  TensorView<Real> planes;
};

/// Σ V/X - log(V/X) - 1, or nothing at all when it is not `Wanted`.
template <class Real, bool Wanted>
struct Divergence {
  EIGEN_ALWAYS_INLINE void add(const Vector<Real>& ratio) {
    if constexpr (Wanted) {
      excess += ratio - Real(1);
      logs.add(ratio);
      if (++pending == LogSum<Real>::kCapacity) logs.carry(), pending = 0;
    }
  }
  EIGEN_ALWAYS_INLINE double total() const { return Wanted ? excess.sum() - logs.total() : 0; }

  Vector<Real> excess = Vector<Real>::Zero();
  LogSum<Real> logs;
  Index pending = 0;
};

/// Replaces each source's matrices by Σ_c a V/X² and Σ_c a/X.
template <bool WithLoss, class Real, int Sources>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN double weigh(const Tile<Real, Sources> tile) {
  using Vec = Vector<Real>;
  Divergence<Real, WithLoss> loss;
  for (Index frame = 0; frame < tile.frames; ++frame) {
    for (Index bin = 0; bin < tile.bins; bin += kLanes<Real>) {
      Vec numerator[Sources];
      Vec denominator[Sources];
      SOTTOVOCE_UNROLL
      for (int i = 0; i < Sources; ++i) numerator[i] = denominator[i] = Vec::Zero();
      for (Index channel = 0; channel < tile.channels(); ++channel) {
        const Vec precision = tile.precision(channel, frame, bin);
        const Vec ratio = load(&tile.powers[channel](frame, bin)) * precision;
        loss.add(ratio);
        if constexpr (Sources == 1) {
          numerator[0] = ratio * precision;
          denominator[0] = precision;
        } else {
          SOTTOVOCE_UNROLL
          for (int i = 0; i < Sources; ++i) {
            const Vec weight = load(&tile.gains[channel](i, bin)) * precision;
            numerator[i] += ratio * weight;
            denominator[i] += weight;
          }
        }
      }
      SOTTOVOCE_UNROLL
      for (int i = 0; i < Sources; ++i) {
        store(&tile.weights(i).numerator(frame, bin), numerator[i]);
        store(&tile.weights(i).denominator(frame, bin), denominator[i]);
      }
    }
  }
  return loss.total();
}

/// Adds Σ_τ S V/X² and Σ_τ S/X to row `channel * Sources + source` of `stats`.
template <bool WithLoss, class Real, int Sources>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN double sum_over_frames(const Tile<Real, Sources> tile,
                                                           const Statistics<Real> stats) {
  using Vec = Vector<Real>;
  Divergence<Real, WithLoss> loss;
  for (Index channel = 0; channel < tile.channels(); ++channel) {
    const Statistics<Real> sums = stats.rows_in({channel * Sources, Sources});
    for (Index bin = 0; bin < tile.bins; bin += kLanes<Real>) {
      Vec numerator[Sources];
      Vec denominator[Sources];
      SOTTOVOCE_UNROLL
      for (int i = 0; i < Sources; ++i) {
        numerator[i] = load(&sums.numerator(i, bin));
        denominator[i] = load(&sums.denominator(i, bin));
      }
      for (Index frame = 0; frame < tile.frames; ++frame) {
        const Vec precision = tile.precision(channel, frame, bin);
        const Vec ratio = load(&tile.powers[channel](frame, bin)) * precision;
        loss.add(ratio);
        SOTTOVOCE_UNROLL
        for (int i = 0; i < Sources; ++i) {
          const Vec weight = tile.source(i, frame, bin) * precision;
          numerator[i] += ratio * weight;
          denominator[i] += weight;
        }
      }
      SOTTOVOCE_UNROLL
      for (int i = 0; i < Sources; ++i) {
        store(&sums.numerator(i, bin), numerator[i]);
        store(&sums.denominator(i, bin), denominator[i]);
      }
    }
  }
  return loss.total();
}

/// Calls `visit(tile, frames, bins)` on tiles of at most `height` frames by `width` bins.
template <class Real, int Sources, class Visit>
void in_tiles(TensorView<const Real> powers, const Model<Real, Sources>& model, Real* scratch,
              Index height, Index width, const Visit& visit) {
  in_pieces({0, powers.front.rows}, height, [&](Range frames) {
    in_pieces({0, powers.front.cols}, width, [&](Range bins) {
      visit(Tile<Real, Sources>(powers.rows_in(frames).cols_in(bins),
                                model.frames_in(frames).bins_in(bins), scratch),
            frames, bins);
    });
  });
}

}  // namespace detail

/// Adds Σ_τ S V/X² and Σ_τ S/X to `stats`, of shape (channel × source, bin).
/// Returns the summed divergence if `WithLoss`.
template <bool WithLoss, class Real, int Sources>
double accumulate_gains(TensorView<const Real> powers, const Model<Real, Sources>& model,
                        const Statistics<Real>& stats, Real* scratch) {
  double loss = 0;
  detail::in_tiles(powers, model, scratch, kTallFrames, kTallBins<Real>,
                   [&](const auto& tile, Range /*frames*/, Range bins) {
                     loss += detail::sum_over_frames<WithLoss>(tile, stats.cols_in(bins));
                   });
  return loss;
}

/// Adds Σ_cτ a h V/X² and Σ_cτ a h/X to the `learned` rows of `stats`, of shape (template, bin).
/// Returns the summed divergence if `WithLoss`.
template <bool WithLoss, class Real, int Sources>
double accumulate_templates(TensorView<const Real> powers, const Model<Real, Sources>& model,
                            Range learned, const Statistics<Real>& stats, Real* scratch) {
  double loss = 0;
  const auto visit = [&](const auto& tile, Range frames, Range bins) {
    loss += detail::weigh<WithLoss>(tile);
    for (Index i = 0; i < Sources; ++i) {
      const Range rows = overlap(model.sources[i], learned);
      const auto h = strided(model.activations.rows_in(frames).cols_in(rows).read_only());
      const Statistics<Real> sums = stats.rows_in(rows).cols_in(bins);
      multiply<Write::kAdd, Real>(h.transposed(), tile.weights(i).numerator, sums.numerator);
      multiply<Write::kAdd, Real>(h.transposed(), tile.weights(i).denominator, sums.denominator);
    }
  };
  detail::in_tiles(powers, model, scratch, kTallFrames, kTallBins<Real>, visit);
  return loss;
}

/// Adds Σ_cω a w V/X² and Σ_cω a w/X to `stats`, of shape (frame, template).
template <class Real, int Sources>
void accumulate_activations(TensorView<const Real> powers, const Model<Real, Sources>& model,
                            const Statistics<Real>& stats, Real* scratch) {
  const auto visit = [&](const auto& tile, Range frames, Range bins) {
    detail::weigh<false>(tile);
    for (Index i = 0; i < Sources; ++i) {
      const MatrixView<const Real> w = model.templates.rows_in(model.sources[i]).cols_in(bins);
      const Statistics<Real> sums = stats.rows_in(frames).cols_in(model.sources[i]);
      add_dot_products<Real>(tile.weights(i).numerator, w, sums.numerator);
      add_dot_products<Real>(tile.weights(i).denominator, w, sums.denominator);
    }
  };
  detail::in_tiles(powers, model, scratch, kWideFrames, kWideBins, visit);
}

/// One half is the paper's, and minimises a bound on the divergence. One goes twice as far, to
/// where that bound is as high as it began, so the divergence cannot rise under either.
enum class Exponent : bool { kHalf, kOne };

/// factor *= (numerator / denominator) ^ exponent. A factor that nothing depends on is kept.
template <class Real>
SOTTOVOCE_FLATTEN void apply(const Statistics<Real>& stats, Exponent exponent,
                             MatrixView<Real> factor) {
  constexpr Real kTiny = std::numeric_limits<Real>::min();
  constexpr Real kLargest = std::numeric_limits<Real>::max();  // Keeps 0 × ∞ out of the factor.
  const auto ratio =
      ((stats.numerator.array() + kTiny) / (stats.denominator.array() + kTiny)).min(kLargest);
  if (exponent == Exponent::kHalf) {
    factor.array() *= ratio.sqrt();
  } else {
    factor.array() *= ratio;
  }
}

}  // namespace sottovoce::ntf
