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

#include <limits>

#include "sottovoce/ntf/tile.hpp"

namespace sottovoce::ntf {

// Sums over bins want a wide tile and sums over frames a tall one.
inline constexpr Index kWideFrames = 16;
inline constexpr Index kWideBins = 640;
inline constexpr Index kTallFrames = 64;
static_assert(kTallFrames <= LogSum<float>::kCapacity);
template <class Real>
inline constexpr Index kTallBins = Index{kBlockVectors} * kLanes<Real>;

/// How many elements of `scratch` the steps below need, for so many frames and padded bins.
template <class Real>
constexpr Index scratch_size(Index sources, Index frames, Index bins) {
  const Index wide = std::min(frames, kWideFrames) * std::min(bins, kWideBins);
  const Index tall = std::min(frames, kTallFrames) * std::min(bins, kTallBins<Real>);
  return 2 * sources * std::max(wide, tall);
}

namespace detail {

/// Calls `visit(tile, frames, bins)` on tiles of at most `height` frames by `width` bins.
template <class Real, int Sources, class Visit>
void in_tiles(TensorView<const Real> powers, const Model<Real, Sources>& model, Real* scratch,
              Index height, Index width, const Visit& visit) {
  in_pieces({0, powers.front.rows}, height, [&](Range frames) {
    in_pieces({0, powers.front.cols}, width, [&](Range bins) {
      visit(Tile<Real, Sources>{powers.rows_in(frames).cols_in(bins),
                                model.frames_in(frames).bins_in(bins), scratch},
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
                     detail::Mixture<Real, Sources>::prepare(tile);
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
  const auto visit = [&](const auto& tile, Range /*frames*/, Range bins) {
    loss += detail::weigh<WithLoss>(tile);
    for (Index i = 0; i < Sources; ++i) {
      const Range rows = overlap(model.sources[i], learned);
      const auto h = tile.model.activations_of(rows);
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

/// numerator / denominator. It is 1 where nothing depends on the factor, and so far from
/// infinite that a factor of 0 stays 0.
template <class Array>
EIGEN_ALWAYS_INLINE auto ratio_of(const Array& numerator, const Array& denominator) {
  using Limits = std::numeric_limits<typename Array::Scalar>;
  return ((numerator + Limits::min()) / (denominator + Limits::min())).min(Limits::max() / 2);
}

/// factor *= (numerator / denominator) ^ exponent
template <class Real>
SOTTOVOCE_FLATTEN void apply(const Statistics<Real>& stats, Exponent exponent,
                             MatrixView<Real> factor) {
  if (exponent == Exponent::kHalf) {
    factor.array() *= ratio_of(stats.numerator.array(), stats.denominator.array()).sqrt();
  } else {
    factor.array() *= ratio_of(stats.numerator.array(), stats.denominator.array());
  }
}

/// factor *= step, where step = (numerator / denominator) × (the last step)^¾. The last step counts
/// only if it points the same way, and for no more than a doubling or 16 plain steps. The
/// divergence can rise, unless `steps` is all ones. Columns must be padded.
template <class Real>
SOTTOVOCE_FLATTEN void extrapolate(const Statistics<Real>& stats, MatrixView<Real> steps,
                                   MatrixView<Real> factor) {
  using Vec = Vector<Real>;
  for (Index r = 0; r < factor.rows; ++r) {
    for (Index c = 0; c < factor.cols; c += kLanes<Real>) {
      const Vec ratio = ratio_of(load(&stats.numerator(r, c)), load(&stats.denominator(r, c)));
      const Vec reach = (Real(1) + Real(16) * (ratio - Real(1))).max(Real(0.5)).min(Real(2));
      const Vec last = load(&steps(r, c)).max(reach.min(Real(1))).min(reach.max(Real(1)));
      const Vec step = ratio * (last * last.sqrt()).sqrt();
      store(&steps(r, c), step);
      store(&factor(r, c), load(&factor(r, c)) * step);
    }
  }
}

}  // namespace sottovoce::ntf
