// AuxIVA (Ono, 2011) with the Laplace model: a source's variance in a frame is its RMS over bins.
#pragma once

#include "sottovoce/batch/strips.hpp"

namespace sottovoce::bss {

template <class Real>
void auxiva(const Problem<Real>& problem, const Options& options) {
  Strips<Real> strips(problem, options);
  Buffer<Real> weights = make_weights(problem, 1);
  std::vector<Buffer<Real>> sums(strips.groups(), {problem.sources, 1, problem.frames()});

  // Each pass sums the powers for the next, so the first one only measures.
  for (Index pass = 0; pass <= options.iterations; ++pass) {
    for (Buffer<Real>& sum : sums) sum.fill(0);
    strips.visit([&](Strip<Real>& strip, Index group, Index /*worker*/) {
      const PowerSink<Real> sink{for_all_lanes(sums[group]), 0, true};
      pass == 0 ? strip.measure(sink) : strip.project(for_all_lanes(weights), sink);
    });
    for (Index k = 0; k < problem.sources; ++k) {
      auto power = sums[0].matrix(k).array();
      for (Index group = 1; group < strips.groups(); ++group)
        power += sums[group].matrix(k).array();
      weights.matrix(k).array() =
          (power / static_cast<Real>(problem.bins()) + Real(kPowerFloor)).sqrt().inverse();
    }
  }
  strips.store();
}

}  // namespace sottovoce::bss
