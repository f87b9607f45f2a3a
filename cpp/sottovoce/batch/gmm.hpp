// Fitting a Gaussian mixture by EM, and scoring points under one.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "sottovoce/batch/gmm_floors.hpp"
#include "sottovoce/batch/gmm_seeding.hpp"
#include "sottovoce/batch/gmm_steps.hpp"

namespace sottovoce::gmm {

inline constexpr Index kKmeansIterations = 5;

struct Options {
  Index iterations = 100;
  double tolerance = 0;  ///< Stop once the loss falls by less. 0 never stops early.
  /// As a share of each column's variance. Without it, `natural_floors` chooses.
  std::optional<double> variance_floor;
  Index threads = 1;
  /// With rows, these seed the means by k-means++ and k-means makes the rest of the start.
  MatrixView<const double> chances;
  std::function<void()> poll;  ///< Called now and then on the caller's thread. Throw to stop.
};

namespace detail {

/// Variances, and sums of many squares, must fit in Real.
template <class Real>
void check_range(const Eigen::ArrayXd& column_variances) {
  using Limits = std::numeric_limits<Real>;
  for (Index d = 0; d < column_variances.size(); ++d) {
    const double variance = column_variances[d];
    if (variance >= Limits::min() * 1e6 && variance <= Limits::max() * 1e-10) continue;
    throw std::invalid_argument("Column " + std::to_string(d) + " of the points is too large or " +
                                "too small to square in float" + std::to_string(8 * sizeof(Real)) +
                                ". Scale it towards 1.");
  }
}

/// Sorts the points by their likeliest component. Each tile then has few components that matter
/// to it, and the M-step leaves the others out.
template <class Real>
void group_alike(Tiles<Real>& tiles, const Components<Real>& model, Team& team) {
  std::vector<Index> labels(tiles.points());
  Buffer<Real> scratch(team.size(), model.means.rows, kTile<Real>);
  team.run(tiles.count(), [&](Index t, Index worker) {
    const MatrixView<Real> densities = scratch.matrix(worker);
    log_densities(tiles[t], model, densities);
    Eigen::Array<Real, 1, kTile<Real>> largest = densities.array().row(0);
    Eigen::Array<Real, 1, kTile<Real>> label = decltype(label)::Zero();
    for (Index k = 1; k < densities.rows; ++k) {
      for (Index i = 0; i < kTile<Real>; ++i) {
        label[i] = std::max(label[i], densities(k, i) > largest[i] ? static_cast<Real>(k) : 0);
        largest[i] = std::max(largest[i], densities(k, i));
      }
    }
    for (Index i = 0; i < tiles.filled(t); ++i) {
      labels[t * kTile<Real> + i] = static_cast<Index>(label[i]);
    }
  });
  std::vector<Index> next(model.means.rows + 1);
  for (const Index label : labels) ++next[label + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Index> order(labels.size());
  for (Index point = 0; point < tiles.points(); ++point) order[next[labels[point]]++] = point;
  tiles.pack([&](Index place) { return order[place]; });
}

}  // namespace detail

/// Improves `mixture` in place, and returns the mean negative log-likelihood of the start and
/// after each iteration. Variances that start at zero are taken to be their columns'.
template <class Real>
std::vector<double> solve(StridedView<const Real> points, const Mixture<Real>& mixture,
                          const Options& options = {}) {
  const FlushDenormals flush;
  Tiles<Real> tiles(points);
  const Columns columns = tiles.columns();
  const Eigen::ArrayXd& spread = columns.variances;
  detail::check_range<Real>(spread);
  Eigen::ArrayXd floors = options.variance_floor ? (*options.variance_floor * spread).eval()
                                                 : natural_floors(points, spread);
  floors = floors.max(double{std::numeric_limits<Real>::min()});
  if (mixture.variances(0, 0) == 0) {
    mixture.variances.array().rowwise() = spread.cast<Real>().transpose();
  }

  Team team(std::min(options.threads, Chunks(tiles.count()).count()));
  Steps<Real> steps(tiles, columns.means, mixture.means.rows, team);
  Constants<Real> constants(mixture.means);
  const bool seeded = options.chances.rows > 0;
  if (seeded) seed(tiles, spread, options.chances, mixture.means, team, options.poll);
  if (points.cols >= 8) {
    detail::group_alike(tiles, constants.for_distances(spread, 1), team);
  }
  for (Index step = 0; seeded && step < kKmeansIterations; ++step) {
    // k-means is EM with components so narrow that every posterior is 0 or 1.
    steps.expect(constants.for_distances(spread, 1e-8), true);
    steps.maximise(mixture, floors);
  }

  std::vector<double> loss;
  for (Index done = 0;; ++done) {
    loss.push_back(steps.expect(constants.of(mixture), done < options.iterations));
    const bool settled =
        done > 0 && options.tolerance > 0 && loss[done - 1] - loss[done] < options.tolerance;
    if (settled || done == options.iterations) return loss;
    steps.maximise(mixture, floors);
    if (options.poll) options.poll();
  }
}

/// Writes each point's log-likelihood and, if `posteriors` has rows, its (component, point) ones.
template <class Real>
void score(StridedView<const Real> points, const Mixture<Real>& mixture, Real* log_likelihoods,
           MatrixView<Real> posteriors, Index threads = 1) {
  Constants<Real> constants(mixture.means);
  const Components<Real> model = constants.of(mixture);
  const Index tile_count = divide_up(points.rows, kTile<Real>);
  Team team(std::min(threads, Chunks(tile_count).count()));
  Buffer<Real> tiles(team.size(), points.cols, kTile<Real>);
  Buffer<Real> all_shares(team.size(), mixture.means.rows, kTile<Real>);
  team.run(tile_count, [&](Index t, Index worker) {
    const Range held = points_of<Real>(t, points.rows);
    const MatrixView<Real> shares = all_shares.matrix(worker);
    Evidence<Real> evidence;
    copy(points.rows_in(held).transposed(), tiles.matrix(worker));
    log_densities<Real>(tiles.matrix(worker), model, shares);
    to_shares(shares, evidence);
    evidence.largest = Real(EIGEN_LN2) * evidence.largest + evidence.total.log();
    std::copy_n(evidence.largest.data(), held.size, log_likelihoods + held.first);
    if (posteriors.rows == 0) return;
    posteriors.cols_in(held).array() = shares.cols_in({0, held.size}).array().rowwise() /
                                       evidence.total.head(held.size).transpose();
  });
}

}  // namespace sottovoce::gmm
