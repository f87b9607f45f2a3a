#include <doctest/doctest.h>

#include <random>
#include <stdexcept>

#include "sottovoce/batch/auxiva.hpp"
#include "sottovoce/batch/bin_order.hpp"
#include "sottovoce/batch/guided_ica.hpp"
#include "sottovoce/batch/ilrma.hpp"
#include "sottovoce/batch/pham_ica.hpp"
#include "sottovoce/batch/project_back.hpp"

namespace sottovoce::bss {
namespace {

template <class T>
using Table = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
StridedView<const T> view(const Table<T>& table) {
  return {table.data(), table.rows(), table.cols(), table.cols()};
}

/// Two sources that take turns, mixed alike in every bin, in arrays of exactly their size.
struct Example {
  using Number = std::complex<float>;
  static constexpr Index kFrames = 203;
  static constexpr Index kBins = 133;
  static constexpr float kMixing[3][2] = {{1, 1}, {0.5F, -1}, {-0.3F, 0.4F}};

  explicit Example(Index channels) : demixing(kBins, channels * channels) {
    std::mt19937 generator;
    std::normal_distribution<float> normal;
    for (Index k = 0; k < 2; ++k) {
      sources.emplace_back(Table<Number>::NullaryExpr(kFrames, kBins, [&](Index t, Index /*bin*/) {
        return Number(normal(generator), normal(generator)) * (t / 12 % 2 == k ? 1.F : 0.03F);
      }));
      powers.emplace_back(sources[k].abs2());
    }
    for (Index c = 0; c < channels; ++c) {
      spectra.emplace_back(kMixing[c][0] * sources[0] + kMixing[c][1] * sources[1]);
    }
  }

  Problem<float> problem() {
    Problem<float> result{{}, 2, {demixing.data(), kBins, demixing.cols(), demixing.cols()}};
    for (const Table<Number>& spectrum : spectra) result.spectra.push_back(view(spectrum));
    return result;
  }

  /// How far the worst output is from passing one source whole and the other not at all.
  float leakage() {
    const auto channels = static_cast<Index>(spectra.size());
    project_back(problem().demixing, std::vector<Index>(channels, 0), 2);
    Table<Number> gains = Table<Number>::Zero(2 * kBins, 2);
    for (Index row = 0; row < gains.rows(); ++row) {
      for (Index c = 0; c < channels; ++c) {
        for (Index k = 0; k < 2; ++k) {
          gains(row, k) += demixing(row / 2, row % 2 * channels + c) * kMixing[c][k];
        }
      }
    }
    const Table<float> sizes = gains.abs();
    return (sizes.rowwise().minCoeff() + (sizes.rowwise().maxCoeff() - 1).abs()).maxCoeff();
  }

  std::vector<Table<Number>> sources, spectra;
  std::vector<Table<float>> powers;
  Table<Number> demixing;
};

TEST_CASE("every solver separates, alike on any number of threads, and can be stopped") {
  const Table<float> templates = Table<float>::Random(Example::kBins, 3).abs() + 0.1F;
  const Table<float> activations = Table<float>::Random(3, Example::kFrames).abs() + 0.1F;
  const Factors<float> start{view(templates), view(activations)};
  const std::function<void(Example&, const Options&)> solvers[] = {
      [](Example& e, const Options& options) { pham_ica(e.problem(), 3, options); },
      [](Example& e, const Options& options) { auxiva(e.problem(), options); },
      [&](Example& e, const Options& options) { ilrma(e.problem(), {start, start}, options); },
      [](Example& e, const Options& options) {
        guided_ica(e.problem(), {view(e.powers[0]), view(e.powers[1])}, 2, options);
      }};
  for (const auto& solver : solvers) {
    for (const Index channels : {2, 3}) {
      Example alone(channels);
      Example shared = alone;
      solver(alone, {12, 1});
      solver(shared, {12, 3});
      CHECK((alone.demixing == shared.demixing).all());
      CHECK(alone.leakage() < 0.1);
      CHECK_THROWS_AS(solver(alone, {12, 1, [] { throw std::runtime_error("stop"); }}),
                      std::runtime_error);
    }
  }
}

TEST_CASE("swapped bins are put back in order") {
  Example example(2);
  for (Index bin = 0; bin < Example::kBins; bin += 3) {
    example.sources[0].col(bin).swap(example.sources[1].col(bin));
  }
  const auto orders = order_bins<float>({view(example.sources[0]), view(example.sources[1])}, 3);
  for (Index bin = 0; bin < Example::kBins; ++bin) {
    CHECK((orders[bin][0] == orders[0][0]) == (bin % 3 == 0));
  }
}

TEST_CASE("the best order is not the greedy one") {
  const double scores[] = {9, 8, 0, 8, 0, 0, 0, 0, 1};
  CHECK(best_order<double>({scores, 3, 3, 3}) == Order{1, 0, 2});
}

TEST_CASE("the sums that ILRMA makes a few rows at a time are those of IS-NMF") {
  constexpr Index kRows = 7;
  constexpr Index kRank = 5;
  constexpr Index kCols = 48;
  const auto random = [](Index rows, Index cols) {
    Buffer<double> buffer(rows, cols);
    buffer.matrix().array() = buffer.matrix().array().setRandom().abs() + 0.1;
    return buffer;
  };
  Buffer<double> power = random(kRows, kCols);
  Buffer<double> templates = random(kRank, kCols);
  Buffer<double> activations = random(kRows, kRank);
  const ntf::Model<double, 1> model{
      {}, templates.matrix(), activations.matrix(), {Range{0, kRank}}};
  Buffer<double> precision(kRows, kCols);
  Buffer<double> sums(8, kRows, kCols);
  const auto pair = [&](Index i) {
    return ntf::Statistics<double>{sums.matrix(i), sums.matrix(i + 1)};
  };
  std::vector<double> scratch(ntf::scratch_size<double>(1, kRows, kCols));

  ntf::write_precision(model, precision.matrix());
  ntf::accumulate_row_activations<double>(power.matrix(), precision.matrix(), model, pair(0));
  ntf::accumulate_row_templates<double>(power.matrix(), model, pair(2));
  ntf::accumulate_activations<double, 1>(power.tensor(), model, pair(4), scratch.data());
  ntf::accumulate_templates<false, double, 1>(power.tensor(), model, {0, kRank}, pair(6),
                                              scratch.data());
  for (Index i = 0; i < 4; ++i) {
    CHECK(sums.matrix(i)(0, 0) > 0);
    CHECK(sums.matrix(i).array().isApprox(sums.matrix(i + 4).array()));
  }
}

}  // namespace
}  // namespace sottovoce::bss
