// Tells a signal that is exactly predictable, such as a line-up tone, from any real sound.
#pragma once

#include <utility>

#include "sottovoce/core/views.hpp"

namespace sottovoce {

inline constexpr float kExact = 1e-4F;

/// The part of one series that no multiple of the other explains, as a share of its power.
/// `pair(n)` gives both at n.
template <class Pair>
auto unexplained(Range range, Index step, const Pair& pair) {
  decltype(pair(0).first) aa = 0, ab = 0, bb = 0;
  for (Index n = range.first; n < range.end(); n += step) {
    const auto [a, b] = pair(n);
    aa += a * a, ab += a * b, bb += b * b;
  }
  return aa > 0 && bb > 0 ? 1 - ab / aa * (ab / bb) : 1;
}

/// Whether x[n - lag] + x[n + lag] is a multiple of x[n]. It reads `count + 2 lag + 1` samples.
template <class Real>
bool is_tone(const float* samples, Index count, Index lag) {
  const auto at = [&](Index n) { return Real{samples[n]} - samples[n + 1]; };
  const auto pair = [&](Index n) {
    return std::pair{at(n), at(n - lag) + at(n + lag) + 3 * at(n)};
  };
  return unexplained({lag, count}, 1, pair) < kExact / 10;
}

}  // namespace sottovoce
