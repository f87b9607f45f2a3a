// The exponential of a number that is not positive, in half the instructions of the general one.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <limits>

#include "sottovoce/core/vector.hpp"

namespace sottovoce {

/// The Taylor series of 2^f, good to 1e-7 in float and 1e-14 in double where |f| <= 1/2.
template <class Real>
inline constexpr auto kExp2Series = [] {
  std::array<Real, sizeof(Real) == 4 ? 7 : 12> series{};
  long double term = 1;
  for (std::size_t power = 0; power < series.size(); ++power) {
    series[power] = static_cast<Real>(term);
    term *= EIGEN_LN2 / static_cast<long double>(power + 1);
  }
  return series;
}();

/// Replaces each x <= 0 with 2^x, which is exactly zero below the smallest normal number. The
/// series is one long chain, so several vectors take turns to keep the processor busy.
template <class Real, int Count>
EIGEN_ALWAYS_INLINE void exp2_of_negatives(Vector<Real> (&x)[Count]) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr unsigned kFractionBits = std::numeric_limits<Real>::digits - 1;
  constexpr Real kBias = std::numeric_limits<Real>::max_exponent - 1;
  // Adding this rounds to a whole number, and leaves it, biased, in the lowest bits.
  constexpr Real kRounder = static_cast<Real>(Bits{1} << kFractionBits) + kBias;
  constexpr int kLast = static_cast<int>(kExp2Series<Real>.size()) - 1;

  Vector<Real> fraction[Count];
  Vector<Real> series[Count];
  SOTTOVOCE_UNROLL
  for (int v = 0; v < Count; ++v) {
    const Vector<Real> clamped = x[v].max(-kBias);
    x[v] = clamped + kRounder;
    fraction[v] = clamped - (x[v] - kRounder);
    series[v].setConstant(kExp2Series<Real>[kLast]);
  }
  SOTTOVOCE_UNROLL
  for (int power = kLast - 1; power >= 0; --power) {
    SOTTOVOCE_UNROLL
    for (int v = 0; v < Count; ++v) series[v] = series[v] * fraction[v] + kExp2Series<Real>[power];
  }
  SOTTOVOCE_UNROLL
  for (int v = 0; v < Count; ++v) {
    Bits bits[kLanes<Real>];
    std::memcpy(bits, x[v].data(), sizeof bits);
    for (Bits& lane : bits) lane <<= kFractionBits;
    std::memcpy(x[v].data(), bits, sizeof bits);
    x[v] *= series[v];
  }
}

}  // namespace sottovoce
