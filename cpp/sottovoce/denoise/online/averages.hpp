// Averages across frequency and over time.
#pragma once

#include "sottovoce/core/arena.hpp"

namespace sottovoce::stream {

/// Added to powers, which are near 1, so that an empty bin divides safely.
inline constexpr float kPowerFloor = 1e-12F;

/// Averages each bin with its neighbours, over about 150 Hz.
class Smoother {
 public:
  Smoother(Index bins, Arena& scratch) : padded_(scratch.array(bins + 2 * kReach)) {}

  template <class Values>
  void operator()(const Values& values, Array& out) {
    padded_.segment(kReach, out.size()) = values;
    smooth(out);
  }

 private:
  static constexpr Index kReach = 4;

  EIGEN_DONT_INLINE void smooth(Array& out) {
    const auto at = [&](Index shift) { return padded_.segment(kReach + shift, out.size()); };
    padded_.head<kReach>().setConstant(padded_[kReach]);
    padded_.tail<kReach>().setConstant(padded_[kReach + out.size() - 1]);
    out = (19 * at(0) + 16 * (at(-1) + at(1)) + 10 * (at(-2) + at(2)) + 4 * (at(-3) + at(3)) +
           (at(-4) + at(4))) *
          (1.0F / 81);
  }

  Array padded_;
};

/// The steps of an exponential average that is a plain mean until it has enough to forget.
/// Zeroed memory is a fresh one.
struct Forgetting {
  float filled;

  /// `step` is the new value's weight in the long run.
  float next(float step) {
    filled += step * (1 - filled);
    return filled > 0 ? std::min(step / filled, 1.0F) : 0;
  }
};

}  // namespace sottovoce::stream
