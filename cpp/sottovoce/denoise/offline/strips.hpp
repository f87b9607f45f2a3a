// Spectrogram of eight bins, and the bands into which their powers are pooled.
//
// A band is 1 bin wide up to bin 64, 2 up to 128, 4 up to 256 and 8 above: with a 64 ms window,
// those are 1, 2 and 4 kHz. Every band lies within one strip.
#pragma once

#include "sottovoce/core/complex.hpp"

namespace sottovoce::offline {

/// The same on every CPU, because the bins of a strip share their priors.
inline constexpr int kStrip = 8;

using Lanes = Eigen::Array<float, kStrip, 1>;

/// One frame of one strip.
using Cell = Complex<float, kStrip>;

constexpr int band_width(Index strip) {
  return strip < 8 ? 1 : strip < 16 ? 2 : strip < 32 ? 4 : kStrip;
}

/// How many bands lie below `strip`.
constexpr Index first_band(Index strip) {
  Index bands = 0;
  for (Index below = 0; below < strip; ++below) bands += kStrip / band_width(below);
  return bands;
}

/// The bands of one strip, within a row of all the bands.
template <int Width>
struct StripBands {
  Index first;

  /// Writes each band's mean.
  EIGEN_ALWAYS_INLINE void pool(const Lanes& bins, float* row) const {
    SOTTOVOCE_UNROLL
    for (Index band = 0; band < kStrip / Width; ++band) {
      row[first + band] = bins.segment<Width>(band * Width).mean();
    }
  }

  /// Gives each bin its band's value.
  EIGEN_ALWAYS_INLINE Lanes spread(const float* row) const {
    Lanes bins;
    SOTTOVOCE_UNROLL
    for (Index bin = 0; bin < kStrip; ++bin) bins[bin] = row[first + bin / Width];
    return bins;
  }
};

/// Calls `visit(strip, bands)` on every strip, with the width of its bands known at compile time.
template <class Visit>
void in_strips(Index strips, const Visit& visit) {
  for (Index strip = 0, first = 0; strip < strips; first += kStrip / band_width(strip++)) {
    switch (band_width(strip)) {
      case 1:
        visit(strip, StripBands<1>{first});
        break;
      case 2:
        visit(strip, StripBands<2>{first});
        break;
      case 4:
        visit(strip, StripBands<4>{first});
        break;
      default:
        visit(strip, StripBands<kStrip>{first});
    }
  }
}

}  // namespace sottovoce::offline
