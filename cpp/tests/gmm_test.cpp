#include "sottovoce/batch/gmm.hpp"

#include <doctest/doctest.h>

#include <random>

namespace sottovoce::gmm {
namespace {

constexpr Index kPoints = 4501;  // Several chunks, and a last tile that is not full.
constexpr Index kDimensions = 9;
constexpr Index kComponents = 3;

/// Point i lies round 9999 + `apart` (i mod 3) in every dimension, with a deviation of 0.3.
template <class Real>
struct Fitted {
  Fitted(double apart, Index threads) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::normal_distribution<double> noise(9999, 0.3);
    for (Index i = 0; i < kPoints * kDimensions; ++i) {
      const auto cluster = static_cast<double>(i / kDimensions % kComponents);
      points.push_back(static_cast<Real>(noise(random) + apart * cluster));
    }
    const double chances[] = {0.1, 0.9, 0.4, 0.7, 0.2, 0.6};
    Options options;
    options.iterations = 5;
    options.threads = threads;
    options.chances = {chances, kComponents, 2, 2};
    loss = solve(data(), mixture(), options);
  }

  StridedView<const Real> data() const {
    return {points.data(), kPoints, kDimensions, kDimensions};
  }
  Mixture<Real> mixture() {
    return {weights.data(),
            {means.data(), kComponents, kDimensions, kDimensions},
            {variances.data(), kComponents, kDimensions, kDimensions}};
  }

  std::vector<Real> points;
  std::vector<Real> weights = std::vector<Real>(kComponents);
  std::vector<Real> means = std::vector<Real>(kComponents * kDimensions);
  std::vector<Real> variances = means;
  std::vector<double> loss;
};

TEST_CASE_TEMPLATE("exp2_of_negatives agrees with exp2 and ends in zero", Real, float, double) {
  for (int step = 0; step < 1000; ++step) {
    const Real x = Real(-0.1237) * static_cast<Real>(step);
    Vector<Real> values[] = {Vector<Real>::Constant(x),
                             Vector<Real>::Constant(-std::numeric_limits<Real>::infinity())};
    exp2_of_negatives<Real>(values);
    CHECK(std::abs(values[0][0] / std::exp2(x) - 1) < (sizeof(Real) == 4 ? 4e-7 : 2e-14));
    CHECK(values[1][0] == 0);
  }
}

TEST_CASE_TEMPLATE("a GMM finds narrow clusters far from zero", Real, float, double) {
  for (const double apart : {1.0, 500.0}) {
    Fitted<Real> fit(apart, 1);
    for (const Real weight : fit.weights) CHECK(std::abs(weight - 1.0 / 3) < 1e-3);
    for (const Real variance : fit.variances) CHECK(std::abs(variance - 0.09) < 0.015);

    std::vector<Real> likelihoods(kPoints);
    Buffer<Real> posteriors(kComponents, kPoints);
    score(fit.data(), fit.mixture(), likelihoods.data(), posteriors.matrix(), 2);
    const double total = std::accumulate(likelihoods.begin(), likelihoods.end(), 0.0);
    CHECK(-total / kPoints == doctest::Approx(fit.loss.back()));
    CHECK(posteriors.matrix().array().sum() == doctest::Approx(kPoints));
  }
}

TEST_CASE_TEMPLATE("a GMM is the same at any thread count", Real, float, double) {
  const Fitted<Real> alone(0.2, 1);
  const Fitted<Real> together(0.2, 3);
  CHECK(alone.means == together.means);
  CHECK(alone.loss == together.loss);
}

}  // namespace
}  // namespace sottovoce::gmm
