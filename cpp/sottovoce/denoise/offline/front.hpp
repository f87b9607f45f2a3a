// Chooses how many of a block's bins are worth working on, before memory is laid out for them.
#pragma once

#include "sottovoce/denoise/offline/plan.hpp"

namespace sottovoce::offline {

class Front {
 public:
  Front(const Plan& plan, Arena& arena)
      : plan_(plan),
        transform_(plan.rate, arena),
        spectrum_(arena.spectrum(transform_.hop())),
        powers_(arena.array(transform_.hop())) {}

  const Transform& transform() const { return transform_; }

  Grid largest_grid() const {
    return {transform_.frames(plan_.body.count), transform_.hop() / kStrip};
  }

  /// All the bins up to 8 kHz, and above that as many as hold 99.99 % of the body's power.
  Grid prepare() {
    transform_.prepare();
    Grid grid = largest_grid();
    const auto least = static_cast<Index>(std::ceil(8000 / transform_.bin_hz() / kStrip));
    if (grid.strips <= least) return grid;
    powers_.setZero();
    for (Index frame = 1; frame < grid.frames; frame += 8) {
      transform_.analyse(plan_.body, frame, spectrum_);
      powers_ += spectrum_.power();
    }
    float spare = 1e-4F * powers_.tail(powers_.size() - kStrip).sum();
    for (; grid.strips > least; --grid.strips) {
      spare -= powers_.segment<kStrip>(grid.bins() - kStrip).sum();
      if (spare < 0) break;
    }
    return grid;
  }

 private:
  const Plan& plan_;
  Transform transform_;
  Spectrum spectrum_;
  Array powers_;
};

}  // namespace sottovoce::offline
