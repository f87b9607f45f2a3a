// The steps of EM for a Gaussian mixture with diagonal covariances, on one tile of points.
//
// A tile is (dimension, point), so lanes run along points and any dimension fills them. Squares
// are of differences from somewhere near the component: expanding (x - μ)² about zero would lose
// every digit of data that lie far from it.
#pragma once

#include <limits>

#include "sottovoce/core/exponential.hpp"
#include "sottovoce/core/views.hpp"

namespace sottovoce::gmm {

/// Vectors of points that are worked on together. A tile's width is a multiple of this.
inline constexpr int kGroup = 4;

template <class Real>
inline constexpr Index kTile = Index{8} * kGroup * kLanes<Real>;

/// log2(weight N(x; mean, variance)) = peak - Σ_d (scale (x - mean))²
template <class Real>
struct Components {
  MatrixView<const Real> means;   ///< (component, dimension)
  MatrixView<const Real> scales;  ///< (component, dimension): 1 / sqrt(2 ln 2 variance)
  const Real* peaks;              ///< (component)
};

/// Writes the base-2 logarithm of each weighted component's density: (component, point).
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void log_densities(MatrixView<const Real> tile,
                                                       Components<Real> model,
                                                       MatrixView<Real> densities) {
  constexpr Index kStep = kLanes<Real>;
  for (Index point = 0; point < kTile<Real>; point += kGroup * kStep) {
    in_blocks<2>(model.means.rows, [&](Index first, auto size) {
      constexpr int kSize = decltype(size)::value;
      Vector<Real> sum[kSize][kGroup];
      for (int k = 0; k < kSize; ++k) {
        for (auto& lanes : sum[k]) lanes.setConstant(model.peaks[first + k]);
      }
      for (Index d = 0; d < tile.rows; ++d) {
        SOTTOVOCE_UNROLL
        for (int k = 0; k < kSize; ++k) {
          const Real mean = model.means(first + k, d);
          const Real scale = model.scales(first + k, d);
          SOTTOVOCE_UNROLL
          for (int v = 0; v < kGroup; ++v) {
            const Vector<Real> z = scale * (load(&tile(d, point + v * kStep)) - mean);
            sum[k][v] -= z * z;
          }
        }
      }
      SOTTOVOCE_UNROLL
      for (int k = 0; k < kSize; ++k) {
        SOTTOVOCE_UNROLL
        for (int v = 0; v < kGroup; ++v) {  // A square that overflowed must not become NaN later.
          store(&densities(first + k, point + v * kStep),
                sum[k][v].max(std::numeric_limits<Real>::lowest()));
        }
      }
    });
  }
}

/// Each point's likelihood is `total` 2^`largest`, and its posteriors are its shares / `total`.
template <class Real>
struct Evidence {
  Eigen::Array<Real, kTile<Real>, 1> largest;
  Eigen::Array<Real, kTile<Real>, 1> total;
};

/// Turns log densities into shares: densities relative to each point's largest.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void to_shares(MatrixView<Real> densities,
                                                   Evidence<Real>& evidence) {
  constexpr Index kStep = kLanes<Real>;
  for (Index point = 0; point < kTile<Real>; point += kGroup * kStep) {
    Vector<Real> group[kGroup];
    for (int v = 0; v < kGroup; ++v) group[v] = load(&densities(0, point + v * kStep));
    for (Index k = 1; k < densities.rows; ++k) {
      SOTTOVOCE_UNROLL
      for (int v = 0; v < kGroup; ++v) {
        group[v] = group[v].max(load(&densities(k, point + v * kStep)));
      }
    }
    for (int v = 0; v < kGroup; ++v) store(&evidence.largest[point + v * kStep], group[v]);
  }
  evidence.total.setZero();
  for (Index k = 0; k < densities.rows; ++k) {
    for (Index point = 0; point < kTile<Real>; point += kGroup * kStep) {
      Real* const cells = &densities(k, point);
      Real* const totals = &evidence.total[point];
      Vector<Real> shares[kGroup];
      SOTTOVOCE_UNROLL
      for (int v = 0; v < kGroup; ++v) {
        shares[v] = load(cells + v * kStep) - load(&evidence.largest[point + v * kStep]);
      }
      exp2_of_negatives<Real>(shares);
      SOTTOVOCE_UNROLL
      for (int v = 0; v < kGroup; ++v) {
        store(cells + v * kStep, shares[v]);
        store(totals + v * kStep, load(totals + v * kStep) + shares[v]);
      }
    }
  }
}

/// Turns one component's shares into posteriors, in place, and returns their sums by lane.
template <class Real>
EIGEN_ALWAYS_INLINE Vector<Real> to_posteriors(Real* shares, const Real* inverse_totals) {
  Vector<Real> counts[kGroup];
  for (auto& lanes : counts) lanes.setZero();
  for (Index point = 0; point < kTile<Real>;) {
    SOTTOVOCE_UNROLL
    for (int v = 0; v < kGroup; ++v, point += kLanes<Real>) {
      const Vector<Real> posteriors = load(shares + point) * load(inverse_totals + point);
      store(shares + point, posteriors);
      counts[v] += posteriors;
    }
  }
  for (int v = 1; v < kGroup; ++v) counts[0] += counts[v];
  return counts[0];
}

/// How many sums a component has: Σ r, then Σ r u and Σ r u² for each dimension, where r is its
/// posterior and u = x - origin.
constexpr Index moment_count(Index dimensions) { return 1 + 2 * dimensions; }

/// Writes u and u² for each dimension: (2 dimensions, point).
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void expand(MatrixView<const Real> tile, const Real* origin,
                                                MatrixView<Real> terms) {
  for (Index d = 0; d < tile.rows; ++d) {
    const Real from = origin[d];
    for (Index point = 0; point < kTile<Real>; point += kLanes<Real>) {
      const Vector<Real> u = load(&tile(d, point)) - from;
      store(&terms(2 * d, point), u);
      store(&terms(2 * d + 1, point), u * u);
    }
  }
}

/// Adds `terms`, weighted by the posteriors of the listed components, to their moments, by lane.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void accumulate(MatrixView<const Real> terms,
                                                    MatrixView<const Real> posteriors,
                                                    const Index* components, Index count,
                                                    MatrixView<Vector<Real>> moments) {
  in_blocks<3>(count, [&](Index first_listed, auto listed) {
    const Index* ks = components + first_listed;
    in_blocks<4>(terms.rows, [&](Index first, auto size) {
      constexpr int kListed = decltype(listed)::value;
      constexpr int kSize = decltype(size)::value;
      Vector<Real> sums[kListed][kSize];
      for (auto& component : sums) {
        for (auto& lanes : component) lanes.setZero();
      }
      for (Index point = 0; point < kTile<Real>; point += kLanes<Real>) {
        SOTTOVOCE_UNROLL
        for (int i = 0; i < kSize; ++i) {
          const Vector<Real> term = load(&terms(first + i, point));
          SOTTOVOCE_UNROLL
          for (int k = 0; k < kListed; ++k) sums[k][i] += load(&posteriors(ks[k], point)) * term;
        }
      }
      SOTTOVOCE_UNROLL
      for (int k = 0; k < kListed; ++k) {
        Vector<Real>* totals = &moments(ks[k], 1 + first);
        SOTTOVOCE_UNROLL
        for (int i = 0; i < kSize; ++i) totals[i] += sums[k][i];
      }
    });
  });
}

/// The M-step for one component. If it has no points left it keeps its place and shape.
template <class Real>
void apply(const double* moments, const Real* origin, const double* floors, Index dimensions,
           Real* mean, Real* variance) {
  const double count = moments[0];
  if (count <= std::numeric_limits<Real>::epsilon()) return;
  for (Index d = 0; d < dimensions; ++d) {
    const double shift = moments[1 + 2 * d] / count;
    mean[d] = static_cast<Real>(origin[d] + shift);
    variance[d] =
        static_cast<Real>(std::max(moments[2 + 2 * d] / count - shift * shift, floors[d]));
  }
}

}  // namespace sottovoce::gmm
