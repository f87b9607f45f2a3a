// Between the caller's samples and floats. An integer's full scale is 1.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "sottovoce.h"
#include "sottovoce/core/views.hpp"

namespace sottovoce::stream {

/// Larger samples count as missing, like NaN and infinity: sums of them could overflow.
inline constexpr float kLargestSample = 1e30F;

inline bool is_missing(float sample) { return !(std::abs(sample) <= kLargestSample); }

/// Calls `use(sample, full_scale)` with a null pointer of the format's type.
template <class Use>
void with_format(std::int32_t format, const Use& use) {
  if (format == SOTTOVOCE_INT16) return use(static_cast<std::int16_t*>(nullptr), 0x1p15F);
  if (format == SOTTOVOCE_INT32) return use(static_cast<std::int32_t*>(nullptr), 0x1p31F);
  use(static_cast<float*>(nullptr), 1.0F);
}

/// Reads one channel of some frames. With no samples, all are missing.
inline void read(const sottovoce_input& input, Index channel, Range frames, float* to) {
  if (input.samples == nullptr) return void(std::fill_n(to, frames.size, NAN));
  with_format(input.format, [&](auto* type, float full_scale) {
    const auto* const from = static_cast<decltype(&std::as_const(*type))>(input.samples) +
                             frames.first * input.stride + channel;
    for (Index i = 0; i < frames.size; ++i) {
      to[i] = static_cast<float>(from[i * input.stride]) * (1 / full_scale);
    }
  });
}

/// Integers are rounded and saturate.
inline void write(const float* from, Range frames, const sottovoce_output& output) {
  with_format(output.format, [&](auto* type, float full_scale) {
    using Sample = std::remove_pointer_t<decltype(type)>;
    Sample* const to = static_cast<Sample*>(output.samples) + frames.first * output.stride;
    const float largest = full_scale * (1 - 0x1p-24F);  // The last float below it.
    for (Index i = 0; i < frames.size; ++i) {
      float value = from[i];
      if constexpr (std::is_integral_v<Sample>) {
        value = value * full_scale + std::copysign(0.5F, value);
        value = std::min(largest, std::max(-full_scale, value));
      }
      to[i * output.stride] = static_cast<Sample>(value);
    }
  });
}

}  // namespace sottovoce::stream
