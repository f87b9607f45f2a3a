// AuxIVA (Ono, 2011) with the Laplace model: a source's variance in a frame is its RMS over bins.
#pragma once

#include "sottovoce/batch/strip.hpp"

namespace sottovoce::bss {

namespace detail {

/// Strips are summed in so many fixed groups, whatever the number of threads.
inline constexpr Index kStripGroups = 8;

/// Adds the power of each source, the first columns of `outputs`, to `sums` (frame, source).
template <class Real>
SOTTOVOCE_FLATTEN void add_powers(Matrix<Real> outputs, MatrixView<Vector<Real>> sums) {
  for (Index t = 0; t < sums.rows; ++t) {
    for (Index k = 0; k < sums.cols; ++k) sums(t, k) += outputs(t, k).power();
  }
}

}  // namespace detail

template <class Real>
void auxiva(const Problem<Real>& problem, const Options& options) {
  const Index groups = std::min(detail::kStripGroups, problem.strips());
  const Index cells = problem.frames() * problem.sources;
  Team team(std::min(options.threads, groups));
  Strips<Real> strips(problem, team);
  Weights<Real> weights(problem);
  std::vector<Vector<Real>> lane_sums(team.size() * cells);
  Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic> group_sums(cells, groups);

  // A strip's power is summed for the next iteration while its new outputs are still in cache.
  for (Index iteration = 0; iteration <= options.iterations; ++iteration) {
    team.run(groups, [&](Index group, Index worker) {
      Vector<Real>* sums = &lane_sums[worker * cells];
      std::fill_n(sums, cells, Vector<Real>::Zero());
      const Range mine = share(problem.strips(), groups, group);
      for (Index strip = mine.first; strip < mine.end(); ++strip) {
        if (iteration > 0) strips[strip].project(weights);
        detail::add_powers<Real>(strips[strip].outputs(),
                                 {sums, problem.frames(), problem.sources, problem.sources});
      }
      for (Index cell = 0; cell < cells; ++cell) group_sums(cell, group) = sums[cell].sum();
    });
    for (Index t = 0; t < problem.frames(); ++t) {
      for (Index k = 0; k < problem.sources; ++k) {
        const Real power =
            group_sums.row(t * problem.sources + k).sum() / static_cast<Real>(problem.bins());
        weights(t, k).setConstant(1 / std::sqrt(power + Real(kPowerFloor)));
      }
    }
    options.poll();
  }
  strips.store();
}

}  // namespace sottovoce::bss
