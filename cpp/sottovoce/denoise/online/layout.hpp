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

/// What a stage is given. Samples may be missing.
struct Hop {
  Array body;
  MatrixView<float> air;  ///< a row for each reference
  bool frozen;            ///< nothing may be learned
};

struct Preset {
  int hop_ms;        ///< the latency is two hops
  int bandwidth_hz;  ///< what lies above follows the gain of the band just below
  int tail_ms;       ///< the canceller's length
  bool thrifty;      ///< the wearer model and the canceller's learning take turns
};

inline constexpr int kWindowMs = 32;
inline constexpr int kVerdictMs = 16;  ///< between the steps that the wearer model was trained on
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
  constexpr Layout(int sample_rate, const Preset& preset, Index reference_count,
                   std::uint32_t voiceless_bits)
      : rate(sample_rate),
        hop(rate * preset.hop_ms / 1000),
        window(hop * (kWindowMs / preset.hop_ms)),
        fft(power_of_two_from(window)),
        block(power_of_two_from(2 * hop)),
        bins(std::min(fft / 2, whole_vectors(preset.bandwidth_hz * fft / rate))),
        lookahead(hop * 3 / 4),
        partitions(preset.tail_ms / preset.hop_ms),
        references(reference_count),
        voiceless(voiceless_bits),
        thrifty(preset.thrifty) {}

  bool is_voiceless(Index reference) const {
    return (voiceless >> static_cast<unsigned>(reference) & 1U) != 0;
  }

  /// The reference that the wearer model listens to: the first that may hold the voice, if any.
  Index first_air() const {
    for (Index r = 0; r < references; ++r) {
      if (!is_voiceless(r)) return r;
    }
    return 0;
  }

  /// The canceller's spectra keep one bin in this many.
  constexpr Index coarseness() const { return std::max<Index>(fft / block, 1); }
  constexpr Index hops_in_verdict() const { return window / hop * kVerdictMs / kWindowMs; }
  float bin_hz() const { return static_cast<float>(rate) / static_cast<float>(fft); }

  /// The weight of one hop in an average over `seconds`.
  float step(float seconds) const {
    return static_cast<float>(hop) / (static_cast<float>(hop) + seconds * static_cast<float>(rate));
  }
  float hop_seconds() const { return static_cast<float>(hop) / static_cast<float>(rate); }

  Index rate;
  Index hop;
  Index window;
  Index fft;        ///< the window's transform
  Index block;      ///< the canceller's transform
  Index bins;       ///< those that are modelled
  Index lookahead;  ///< the samples by which a reference may lag
  Index partitions;
  Index references;
  std::uint32_t voiceless;
  bool thrifty;

 private:
  constexpr Index whole_vectors(Index count) const {
    return divide_up(count, kWidestLanes * coarseness()) * kWidestLanes * coarseness();
  }
};

}  // namespace sottovoce::stream
