#include "sottovoce/batch/semi_bss.hpp"

#include <doctest/doctest.h>

#include <random>

namespace sottovoce {
namespace {

TEST_CASE_TEMPLATE("semi-BSS finds each bin's path", Real, float, double) {
  using Complex = std::complex<Real>;
  constexpr Index kFrames = 120;
  constexpr Index kBins = 21;
  const auto path = [](Index bin) { return std::polar<Real>(3, static_cast<Real>(bin)); };
  std::mt19937 generator;
  std::normal_distribution<Real> normal;
  std::vector<Complex> body, air;
  for (Index cell = 0; cell < kFrames * kBins; ++cell) {
    air.emplace_back(normal(generator), normal(generator));
    const Real speech = cell / kBins % 2 == 0 ? 0 : normal(generator);
    body.push_back(speech + path(cell % kBins) * air.back());
  }

  std::vector<Complex> speech(kFrames * kBins), demixing(2 * kBins);
  semi_bss::solve<Real>({{body.data(), kFrames, kBins, kBins, 1},
                         {air.data(), kFrames, kBins, kBins, 1},
                         {speech.data(), kFrames, kBins, kBins},
                         {demixing.data(), kBins, 2, 2}},
                        {200, 0.01, 3, {}});
  for (Index bin = 0; bin < kBins; ++bin) CHECK(std::abs(demixing[2 * bin] + path(bin)) < 0.05);
}

}  // namespace
}  // namespace sottovoce
