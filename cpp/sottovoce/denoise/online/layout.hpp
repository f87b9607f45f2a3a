// The sizes that follow from a sample rate and a preset.
#pragma once

#include "sottovoce.h"
#include "sottovoce/core/arena.hpp"

namespace sottovoce::stream {

/// Memory by how long its contents last. All but `fixed` hold no pointers and start as zeros.
struct Memory {
  Arena fixed;    ///< tables, and scratch within a hop
  Arena learned;  ///< what a power cycle may keep
  Arena heard;    ///< the recent past of this recording
  Arena queued;   ///< samples on their way in and out
};

struct Preset {
  int hop_ms;        ///< the latency is two hops
  int bandwidth_hz;  ///< what lies above follows the gain of the band just below
  int tail_ms;       ///< the canceller's length
  bool thrifty;      ///< the templates are fixed, and some learning skips every other hop
};

inline constexpr int kWindowMs = 32;
inline constexpr Preset kPresets[] = {
    {8, 8000, 128, false},  // SOTTOVOCE_DEFAULT
    {4, 8000, 96, false},   // SOTTOVOCE_LOW_LATENCY
    {8, 3000, 40, true},    // SOTTOVOCE_SMALL
};

constexpr Index power_of_two_from(Index least) {
  Index power = 1;
  while (power < least) power *= 2;
  return power;
}

struct Layout {
  constexpr Layout(int sample_rate, const Preset& preset)
      : rate(sample_rate),
        hop(rate * preset.hop_ms / 1000),
        window(hop * (kWindowMs / preset.hop_ms)),
        fft(power_of_two_from(window)),
        block(power_of_two_from(2 * hop)),
        bins(std::min(fft / 2, whole_vectors(preset.bandwidth_hz * fft / rate))),
        partitions(preset.tail_ms / preset.hop_ms),
        thrifty(preset.thrifty) {}

  /// The canceller's spectra keep one bin in this many.
  constexpr Index coarseness() const { return std::max<Index>(fft / block, 1); }
  float bin_hz() const { return static_cast<float>(rate) / static_cast<float>(fft); }

  /// The weight of one hop in an average over `seconds`.
  float step(float seconds) const {
    return static_cast<float>(hop) / (static_cast<float>(hop) + seconds * static_cast<float>(rate));
  }
  float hop_seconds() const { return static_cast<float>(hop) / static_cast<float>(rate); }

  Index rate;
  Index hop;
  Index window;
  Index fft;    ///< the window's transform
  Index block;  ///< the canceller's transform
  Index bins;   ///< those that are modelled
  Index partitions;
  bool thrifty;

 private:
  constexpr Index whole_vectors(Index count) const {
    return divide_up(count, kWidestLanes * coarseness()) * kWidestLanes * coarseness();
  }
};

}  // namespace sottovoce::stream
