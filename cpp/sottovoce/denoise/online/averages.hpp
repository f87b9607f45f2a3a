// Averages across frequency and over time.
#pragma once

#include <utility>

#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

/// Added to powers, which are near 1, so that an empty bin divides safely.
inline constexpr float kPowerFloor = 1e-12F;

inline constexpr float kVerdictSeconds = kVerdictMs / 1000.0F;

/// The weight of one verdict in an average over `seconds`.
constexpr float verdict_step(float seconds) {
  return kVerdictSeconds / (kVerdictSeconds + seconds);
}

/// Averages each value with its two neighbours.
inline void smooth(float* values, Index count) {
  float before = values[0];
  for (Index i = 0; i < count; ++i) {
    const float sum = before + values[i] + values[std::min(i + 1, count - 1)];
    before = std::exchange(values[i], sum * (1.0F / 3));
  }
}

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
