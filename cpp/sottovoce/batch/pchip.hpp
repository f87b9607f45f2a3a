// PCHIP for any number of curves on the same knots and queries.
#pragma once

#include <memory>

#include "sottovoce/core/team.hpp"
#include "sottovoce/pchip/hermite.hpp"

namespace sottovoce::pchip {

template <class Real>
struct Problem {
  const Real* knots;              ///< two or more
  MatrixView<const Real> curves;  ///< (curve, knot)
  const Real* queries;
  MatrixView<Real> values;  ///< out: (curve, query)
};

namespace detail {

inline constexpr Index kTaskCurves = 64;
inline constexpr Index kTaskQueries = 32768;

template <class Real>
bool all_finite(const Real* values, Index count) {
  return (Eigen::Map<const Eigen::Array<Real, Eigen::Dynamic, 1>>(values, count) * 0).sum() == 0;
}

}  // namespace detail

/// Returns false unless the knots increase and all input is finite. A pass for those checks alone
/// would cost as much as the interpolation, so they are made while the input is in cache.
template <class Real>
[[nodiscard]] bool interpolate(
    const Problem<Real>& problem, Outside outside, Index threads = 1,
    const std::function<void()>& poll = [] {}) {
  const Index count = problem.curves.cols;
  const Range curves{0, problem.curves.rows};
  const Range queries{0, problem.values.cols};
  const Index curve_tasks = divide_up(curves.size, detail::kTaskCurves);
  const Index query_tasks = divide_up(queries.size, detail::kTaskQueries);
  const auto curves_of = [&](Index task) {
    return overlap(curves, {task * detail::kTaskCurves, detail::kTaskCurves});
  };

  Eigen::Array<Real, Eigen::Dynamic, 1> inverse_widths(count);
  const Knots<Real> knots{problem.knots, inverse_widths.data(), count};
  for (Index i = 0; i + 1 < count; ++i) inverse_widths[i] = 1 / knots.width(i);
  inverse_widths[count - 1] = inverse_widths[count - 2];
  if (!detail::all_finite(knots.inverse_widths, count) || inverse_widths.minCoeff() <= 0) {
    return false;
  }

  Team team(std::min(threads, curve_tasks * query_tasks));
  std::atomic<bool> finite{true};
  const std::unique_ptr<Cubic<Real>[]> cubics(new Cubic<Real>[curves.size * count]);
  team.run(curve_tasks, [&](Index task, Index /*worker*/) {
    Eigen::Array<Real, Eigen::Dynamic, 1> slopes(count);
    for (Index c = curves_of(task).first; c < curves_of(task).end(); ++c) {
      if (!detail::all_finite(problem.curves.row(c), count)) finite = false;
      fit(knots, problem.curves.row(c), slopes.data(), &cubics[c * count]);
    }
  });
  team.run(curve_tasks * query_tasks, [&](Index task, Index worker) {
    if (worker == 0) poll();
    const Range mine = curves_of(task / query_tasks);
    in_pieces(share(queries.size, query_tasks, task % query_tasks), Queries<Real>::kCapacity,
              [&](Range block) {
                const Real* first = problem.queries + block.first;
                if (!detail::all_finite(first, block.size)) {
                  finite = false;
                  return;
                }
                const Queries<Real> located(knots, first, block.size, outside);
                for (Index c = mine.first; c < mine.end(); ++c) {
                  located.evaluate(&cubics[c * count], &problem.values(c, block.first));
                }
              });
  });
  return finite;
}

}  // namespace sottovoce::pchip
