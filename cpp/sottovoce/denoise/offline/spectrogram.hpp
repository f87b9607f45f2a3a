// A spectrogram stored strip by strip, with the margins of zeros that the canceller's taps need.
#pragma once

#include "sottovoce.h"
#include "sottovoce/core/arena.hpp"
#include "sottovoce/denoise/offline/strips.hpp"

namespace sottovoce::offline {

inline constexpr Index kMaxReferences = SOTTOVOCE_MAX_REFERENCES;
inline constexpr Index kMaxLag = 8;
/// How many frames of zeros lie before and after every strip.
inline constexpr Index kMargin = 2 * kMaxLag;

/// The size of a block's spectrograms.
struct Grid {
  Index frames = 0;
  Index strips = 0;

  Index bins() const { return strips * kStrip; }
  Index bands() const { return first_band(strips); }
};

class Spectrogram {
 public:
  Spectrogram() = default;
  /// The arena's memory must be zeroed.
  Spectrogram(Grid grid, Arena& arena)
      : strips_(grid.strips),
        stride_((grid.frames + kMargin) / 2 * 2 +
                1),  // Odd, so that strips use different cache sets.
        cells_(arena.take<Cell>(strips_ * stride_ + kMargin)) {}

  Cell* operator[](Index strip) const { return cells_ + strip * stride_ + kMargin; }

  void set(Index frame, const Spectrum& spectrum) const {
    for (Index strip = 0; strip < strips_; ++strip) {
      Cell& cell = (*this)[strip][frame];
      cell.real = spectrum.re.segment<kStrip>(strip * kStrip);
      cell.imag = spectrum.im.segment<kStrip>(strip * kStrip);
    }
  }

  /// Writes the first bins of `spectrum`.
  void get(Index frame, Spectrum& spectrum) const {
    for (Index strip = 0; strip < strips_; ++strip) {
      const Cell& cell = (*this)[strip][frame];
      spectrum.re.segment<kStrip>(strip * kStrip) = cell.real;
      spectrum.im.segment<kStrip>(strip * kStrip) = cell.imag;
    }
  }

  /// Closes up the `count` frames that `kept` lists in order.
  void keep(const Index* kept, Index count) const {
    for (Index strip = 0; strip < strips_; ++strip) {
      Cell* const cells = (*this)[strip];
      for (Index t = 0; t < count; ++t) cells[t] = cells[kept[t]];
      std::fill_n(cells + count, kMargin, Cell::constant(0));
    }
  }

 private:
  Index strips_ = 0;
  Index stride_ = 0;
  Cell* cells_ = nullptr;
};

/// The channels of a block. Each has a mean power near 1.
struct Channels {
  Grid grid;
  Spectrogram body;
  std::array<Spectrogram, kMaxReferences> air;
  std::array<bool, kMaxReferences> voiceless{};  ///< the user's word
  Index references = 1;
};

}  // namespace sottovoce::offline
