// Between the caller's samples and floats. Full scale in 16 bits is 1.
#pragma once

#include <cmath>
#include <cstdint>

#include "sottovoce/core/views.hpp"

namespace sottovoce::stream {

inline constexpr float kFullScale = 32768;

inline void convert(const float* from, Index count, float* to) { std::copy_n(from, count, to); }

inline void convert(const std::int16_t* from, Index count, float* to) {
  for (Index i = 0; i < count; ++i) to[i] = static_cast<float>(from[i]) / kFullScale;
}

/// Rounds and saturates.
inline void convert(const float* from, Index count, std::int16_t* to) {
  for (Index i = 0; i < count; ++i) {
    const float rounded = from[i] * kFullScale + std::copysign(0.5F, from[i]);
    to[i] = static_cast<std::int16_t>(std::min(kFullScale - 1, std::max(-kFullScale, rounded)));
  }
}

}  // namespace sottovoce::stream
