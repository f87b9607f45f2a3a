#include "sottovoce/denoise/offline/joint.hpp"

#include <doctest/doctest.h>

#include <random>

namespace sottovoce {
namespace {

/// The error in the speech over the noise in the body channel, when the air hears both.
template <class Real>
double noise_left(Index frames, Index strips) {
  using Value = std::complex<Real>;
  const Index bins = strips * joint::kStrip;
  const Index bands = joint::first_band(strips);
  std::mt19937 generator;
  std::normal_distribution<Real> normal;
  std::vector<Value> ambient, noise, body, air;
  for (Index cell = 0; cell < frames * bins; ++cell) {
    ambient.emplace_back(normal(generator), normal(generator));
    noise.push_back(Real(0.6) * ambient[cell] +
                    (cell < bins ? Value() : Value(0, Real(0.3)) * ambient[cell - bins]));
    const Real speech = normal(generator) * (cell / bins / 10 % 2 == 0 ? Real(0.01) : 1);
    body.push_back(speech + noise.back());
    air.push_back(Real(0.3) * speech + ambient.back());
  }

  std::uniform_real_distribution<Real> uniform(0.5, 1.5);
  std::vector<Real> templates(7 * bands);
  for (Real& value : templates) value = uniform(generator);
  const std::vector<Real> mask(frames * bands, 1), limit(bands, 100);
  const std::vector<Value> leak(bins);
  std::vector<Value> found(frames * bins);
  joint::solve<Real>({{body.data(), frames, bins, bins},
                      {air.data(), frames, bins, bins},
                      {mask.data(), frames, bands, bands},
                      limit.data(),
                      leak.data(),
                      {{templates.data(), 7, bands, bands}, 1, 4},
                      {found.data(), frames, bins, bins}});
  double error = 0;
  double power = 0;
  for (Index cell = 0; cell < frames * bins; ++cell) {
    error += std::norm(found[cell] - noise[cell]);
    power += std::norm(noise[cell]);
  }
  return error / power;
}

TEST_CASE_TEMPLATE("the joint model removes noise and not the voice", Real, float, double) {
  CHECK(noise_left<Real>(131, 35) < 0.05);
}

TEST_CASE("the joint model takes fewer frames than taps") {
  for (const Index frames : {1, 2, 9}) CHECK(std::isfinite(noise_left<float>(frames, 1)));
}

}  // namespace
}  // namespace sottovoce
