// The least variance of each column. Without one, a component collapses onto a value that many
// points share, and its unbounded likelihood there outweighs every other column.
#pragma once

#include <algorithm>
#include <vector>

#include "sottovoce/batch/gmm_data.hpp"

namespace sottovoce::gmm {

inline constexpr double kLeastVarianceShare = 1e-10;

/// The variance that ties hide in a sorted column.
inline double hidden_variance(const std::vector<double>& sorted, double variance) {
  std::vector<double> gaps;
  gaps.reserve(sorted.size());
  double run = 0;
  double longest_run = 0;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const double gap = sorted[i] - sorted[i - 1];
    run = gap > 0 ? 0 : run + 1;
    longest_run = std::max(longest_run, run);
    if (gap > 0) gaps.push_back(gap);
  }
  if (gaps.empty() || longest_run == 0) return 0;
  std::sort(gaps.begin(), gaps.end());
  // Rounding to a step hides a variance of step² / 12 (Sheppard's correction).
  const double rounding = gaps.front() * gaps.front() / 12;
  // Values piled on a limit, such as zero, get a tenth of the width that they would have filled.
  const double pile = 0.1 * longest_run * gaps[gaps.size() / 2];
  return std::max(std::min(rounding, 10 * variance), std::min(pile * pile / 12, 0.1 * variance));
}

/// Each column's floor, judged from an even sample of the points.
template <class Real>
Eigen::ArrayXd natural_floors(StridedView<const Real> points, const Eigen::ArrayXd& variances) {
  const Index count = std::min<Index>(points.rows, 256);
  std::vector<double> column(count);
  Eigen::ArrayXd floors = kLeastVarianceShare * variances;
  for (Index d = 0; d < points.cols; ++d) {
    for (Index i = 0; i < count; ++i) column[i] = points(i * points.rows / count, d);
    std::sort(column.begin(), column.end());
    // The sample may have missed a column's few other values.
    for (Index i = 0; i < points.rows && column.front() == column.back(); ++i) {
      (points(i, d) < column.front() ? column.front() : column.back()) = points(i, d);
    }
    floors[d] = std::max(floors[d], hidden_variance(column, variances[d]));
  }
  return floors;
}

}  // namespace sottovoce::gmm
