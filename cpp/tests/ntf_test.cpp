#include "sottovoce/batch/ntf.hpp"

#include <doctest/doctest.h>

#include <random>
#include <stdexcept>

namespace sottovoce {
namespace {

template <class Real>
using Table = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Real>
MatrixView<Real> view(Table<Real>& table) {
  return {table.data(), table.rows(), table.cols(), table.cols()};
}

/// Two channels and two sources at random, in arrays of exactly their size.
template <class Real>
struct Example {
  Example(Index frames, Index bins, Index rank)
      : body(random(frames, bins)),
        air(random(frames, bins)),
        gains(random(4, bins)),
        templates(random(2 * rank, bins)),
        activations(random(frames, 2 * rank)) {}

  Table<Real> random(Index rows, Index cols) {
    std::uniform_real_distribution<Real> uniform(Real(0.1), 2);
    return Table<Real>::NullaryExpr(rows, cols, [&] { return uniform(generator); });
  }

  std::vector<double> factorise_both(const ntf::Options& options) {
    const Index rank = templates.rows() / 2;
    return ntf::solve<Real, 2>({{strided(view(body)), strided(view(air))},
                                view(gains),
                                view(templates),
                                view(activations),
                                {Range{0, rank}, Range{rank, rank}},
                                {}},
                               options);
  }

  std::vector<double> factorise_body(const ntf::Options& options) {
    return ntf::solve<Real, 1>({{strided(view(body))},
                                {},
                                view(templates),
                                view(activations),
                                {Range{0, templates.rows()}},
                                {}},
                               options);
  }

  std::mt19937 generator;
  Table<Real> body, air, gains, templates, activations;
};

TEST_CASE_TEMPLATE("an IS-NMF iteration is its equations", Real, float, double) {
  for (const Index bins : {1, 15, 97, 700}) {
    Example<Real> example(70, bins, 7);
    const Table<Real> v = example.body;
    Table<Real> w = example.templates;
    Table<Real> h = example.activations;
    const auto times = [](const auto& a, const auto& b) -> Table<Real> {
      return Table<Real>(a).matrix().lazyProduct(Table<Real>(b).matrix());
    };
    Table<Real> x = times(h, w);
    w *= (times(h.transpose(), v / x.square()) / times(h.transpose(), x.inverse())).sqrt();
    x = times(h, w);
    h *= (times(v / x.square(), w.transpose()) / times(x.inverse(), w.transpose())).sqrt();
    const Table<Real> ratio = v / times(h, w);

    const double loss = example.factorise_body({1, 0, 1, {}}).at(0);
    CHECK(example.templates.isApprox(w, Real(1e-5)));
    CHECK(example.activations.isApprox(h, Real(1e-5)));
    CHECK(loss == doctest::Approx((ratio - ratio.log() - 1).mean()).epsilon(1e-4));
  }
}

TEST_CASE_TEMPLATE("IS-NTF descends, and alike on any number of threads", Real, float, double) {
  for (const auto updates : {ntf::Updates::kPlain, ntf::Updates::kFast}) {
    Example<Real> alone(600, 37, 3);
    Example<Real> shared = alone;
    const std::vector<double> loss = alone.factorise_both({8, 0, 1, {}, updates});
    CHECK(std::is_sorted(loss.rbegin(), loss.rend()));
    CHECK(loss.back() < loss.front());
    CHECK(shared.factorise_both({8, 0, 3, {}, updates}) == loss);
    CHECK((shared.gains == alone.gains).all());
  }
}

TEST_CASE("a task's exception reaches the caller, and the team works on") {
  Team team(3);
  const auto fail = [](Index task, Index /*worker*/) {
    if (task == 5) throw std::runtime_error("five");
  };
  CHECK_THROWS_WITH(team.run(100, fail), "five");
  std::vector<int> runs(100);
  for (int round = 0; round < 50; ++round) team.run(100, [&](Index task, Index) { ++runs[task]; });
  CHECK(runs == std::vector<int>(100, 50));
}

}  // namespace
}  // namespace sottovoce
