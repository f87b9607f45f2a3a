#include "sottovoce/batch/pchip.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace sottovoce::pchip {
namespace {

/// Empty if the input is refused.
template <class Real>
std::vector<Real> values_at(const std::vector<Real>& x, const std::vector<Real>& y,
                            const std::vector<Real>& queries, Outside outside, Index threads = 1) {
  const auto knots = static_cast<Index>(x.size());
  const auto count = static_cast<Index>(queries.size());
  const Index curves = static_cast<Index>(y.size()) / knots;
  std::vector<Real> values(curves * count);
  const Problem<Real> problem{x.data(),
                              {y.data(), curves, knots, knots},
                              queries.data(),
                              {values.data(), curves, count, count}};
  return interpolate(problem, outside, threads) ? values : std::vector<Real>{};
}

TEST_CASE_TEMPLATE("pchip gives the values that its slopes imply", Real, float, double) {
  // The slopes at the knots are 0, 1.5 and 4.
  const std::vector<Real> x{0, 1, 2};
  const std::vector<Real> y{0, 1, 4};
  const std::vector<Real> queries{1.5, -1, 0.5, 2, 3};
  using Values = std::vector<Real>;
  CHECK(values_at(x, y, queries, Outside::kHold) == Values{2.1875, 0, 0.3125, 4, 4});
  CHECK(values_at(x, y, queries, Outside::kExtrapolate) == Values{2.1875, 2, 0.3125, 4, 8});
  CHECK(std::isnan(values_at(x, y, queries, Outside::kNan)[1]));
}

TEST_CASE("pchip keeps lines straight across blocks, tasks and threads") {
  std::vector<double> queries(70'001);
  for (std::size_t q = 0; q < queries.size(); ++q) queries[q] = static_cast<double>(q) / 8192;
  const auto values = values_at<double>({0, 1, 3, 7}, {0, 2, 6, 14, 1, 0, -2, -6}, queries,
                                        Outside::kExtrapolate, 3);
  const Eigen::Map<const Eigen::ArrayXd> at(queries.data(), 70'001);
  const Eigen::Map<const Eigen::ArrayXXd> lines(values.data(), 70'001, 2);
  CHECK(lines.col(0).isApprox(2 * at));
  CHECK(lines.col(1).isApprox(1 - at));
}

TEST_CASE("pchip refuses knots out of order and values that are not finite") {
  CHECK(values_at<double>({0, 1, 1}, {0, 1, 2}, {0}, Outside::kHold).empty());
  CHECK(values_at<double>({1, 0}, {0, 1}, {0}, Outside::kHold).empty());
  CHECK(values_at<double>({0, 1}, {0, NAN}, {0}, Outside::kHold).empty());
  CHECK(values_at<double>({0, 1}, {0, 1}, {0, NAN}, Outside::kHold).empty());
}

}  // namespace
}  // namespace sottovoce::pchip
