// Greedy k-means++ (Arthur and Vassilvitskii): each centre is the best of a few candidates, drawn
// with chances in proportion to their squared distance from the centres so far.
#pragma once

#include "sottovoce/batch/gmm_data.hpp"

namespace sottovoce::gmm {

namespace detail {

/// The index at which the running sum of `weights` passes `target`, which keeps the remainder.
template <class Weight>
Index spend(const Weight* weights, Index count, double& target) {
  Index i = 0;
  for (; i + 1 < count && target >= weights[i]; ++i) target -= weights[i];
  return i;
}

}  // namespace detail

/// Fills `means` with points. `chances` is (component, candidate), uniform in [0, 1).
template <class Real>
void seed(const Tiles<Real>& tiles, const Eigen::ArrayXd& column_variances,
          MatrixView<const double> chances, MatrixView<Real> means, Team& team,
          const std::function<void()>& poll) {
  const Index trials = chances.cols;
  const Chunks chunks(tiles.count());
  Buffer<Real> candidate_storage(trials, means.cols);
  const MatrixView<Real> candidates = candidate_storage.matrix().cols_in({0, means.cols});
  Constants<Real> constants(candidates);
  const Components<Real> metric = constants.for_distances(column_variances, 1);

  // For each tile: squared distances to the nearest centre if each candidate were added.
  Buffer<Real> distance_storage(tiles.count(), trials, kTile<Real>);
  const TensorView<Real> distances = distance_storage.tensor();
  Eigen::ArrayXXd costs(tiles.count(), trials);
  Index best = 0;
  for (Index t = 0; t < tiles.count(); ++t) {  // The first centre is drawn evenly.
    std::fill_n(distances[t].row(best), tiles.filled(t), Real(1));
    costs(t, best) = static_cast<double>(tiles.filled(t));
  }

  for (Index k = 0; k < means.rows; ++k) {
    for (Index trial = 0; trial < trials; ++trial) {
      double target = chances(k, k == 0 ? 0 : trial) * costs.col(best).sum();
      const Index t = detail::spend(&costs(0, best), tiles.count(), target);
      const Index point = detail::spend(distances[t].row(best), tiles.filled(t), target);
      candidates.array().row(trial) = tiles[t].array().col(point);
    }
    team.run(chunks.count(), [&](Index chunk, Index /*worker*/) {
      using Row = Eigen::Array<Real, kTile<Real>, 1>;
      for (Index t = chunks[chunk].first; t < chunks[chunk].end(); ++t) {
        Row nearest = Eigen::Map<Row>(distances[t].row(best));
        if (k == 0) nearest.head(tiles.filled(t)) = std::numeric_limits<Real>::max();
        log_densities(tiles[t], metric, distances[t]);
        for (Index trial = 0; trial < trials; ++trial) {
          Eigen::Map<Row> row(distances[t].row(trial));
          row = nearest.min(-row);
          costs(t, trial) = row.sum();
        }
      }
    });
    costs.colwise().sum().minCoeff(&best);
    means.array().row(k) = candidates.array().row(best);
    if (poll) poll();
  }
}

}  // namespace sottovoce::gmm
