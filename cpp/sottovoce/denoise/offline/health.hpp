// Checks for recordings in which there is nothing to cancel with. None of them judges the wearer.
#pragma once

#include "sottovoce/denoise/offline/transform.hpp"
#include "sottovoce/denoise/tone.hpp"
#include "sottovoce/wearer/network.hpp"

namespace sottovoce::offline::health {

/// Whether either half of a frame is digital silence.
inline bool is_silent(const Signal& signal, Index frame, Index hop) {
  const auto constant = [&](Index half) {
    const Range samples = overlap({0, signal.count}, {half * hop, hop});
    const float* const first = signal.samples + samples.first;
    return samples.size > 1 && std::equal(first + 1, first + samples.size, first);
  };
  return constant(frame - 1) || constant(frame);
}

/// How many samples at the start hold one pure tone.
inline Index tone_length(const Signal& signal, Index hop) {
  const Index lag = hop / 8 + 1;
  Index length = 0;
  while (length + hop + 2 * lag < signal.count &&
         is_tone<double>(signal.samples + length, hop, lag)) {
    length += hop;
  }
  return length + hop + 2 * lag < signal.count || length == 0 ? length : signal.count;
}

/// How many samples at the start are a line-up tone, which ends in both channels at once.
inline Index line_up_length(const Signal& body, const Signal& air, Index hop) {
  const Index length = tone_length(body, hop);
  return length > 0 && std::abs(tone_length(air, hop) - length) <= hop ? length : 0;
}

/// Whether one channel is the other but for its level, after any line-up tone. Differences are
/// compared, so that an offset or a hum in both does not pass for a copy.
inline bool is_copy(const Signal& body, const Signal& air, Index hop) {
  const Index tone = line_up_length(body, air, hop);
  const Range range{tone, body.count - tone};
  const auto pair = [&](Index n) {
    return std::pair{double{body.samples[n + 1]} - body.samples[n],
                     double{air.samples[n + 1]} - air.samples[n]};
  };
  return range.size > hop &&
         unexplained({range.first, range.size - 1}, range.size / 4096 | 1, pair) < kExact;
}

/// The bands from 100 Hz to 2 kHz, which every body sensor hears.
inline auto shared_band(const wearer::Row& row) { return row.segment<45>(3); }

/// Whether the phase between the channels is steadier than chance would have it.
inline bool are_related(const wearer::Observation* seen, Index frames) {
  using Band = Eigen::Array<float, 45, 1>;
  constexpr Index kPart = 64;  // 2 s, within which clocks and paths hold still
  constexpr float kDeviations = 4;
  float excess = 0, variance = 0;
  in_pieces({0, frames}, kPart, [&](Range part) {
    // Odd and even frames apart, since those that overlap agree by more than chance.
    for (Index first = part.first; first < part.first + 2; ++first) {
      Band re = Band::Zero(), im = Band::Zero(), chance = Band::Zero();
      for (Index t = first; t < part.end(); t += 2) {
        const Band x = shared_band(seen[t].cross_re), y = shared_band(seen[t].cross_im);
        const Band scale = (x.square() + y.square() + 1e-30F).rsqrt();
        re += x * scale, im += y * scale, chance += (x * scale).square() + (y * scale).square();
      }
      excess += (re.square() + im.square() - chance).sum();
      variance += 2 * chance.square().sum();  // Twice, as neighbouring bands overlap too.
    }
  });
  return excess > kDeviations * std::sqrt(variance);
}

/// Calls `found(frames)` on each stretch in which the wearer speaks and yet the air channel stays
/// far below its loud level. `levels` is scratch for one value a frame.
template <class Found>
void find_dead_air(const wearer::Observation* seen, const wearer::Verdict* verdicts, Index frames,
                   float* levels, const Found& found) {
  constexpr float kFarBelow = 1e-3F;
  constexpr Index kShortest = 32;
  const auto level = [&](Index t) { return seen[t].air.tail<wearer::kBands - 3>().sum(); };
  for (Index t = 0; t < frames; ++t) levels[t] = level(t);
  float* const loud = levels + frames * 3 / 4;
  std::nth_element(levels, loud, levels + frames);
  for (Index first = 0, end = 0; first < frames; first = ++end) {
    float voice = 0;
    for (; end < frames && level(end) < kFarBelow * *loud; ++end) voice += verdicts[end].voice;
    const Range stretch{first, end - first};
    if (stretch.size >= kShortest && 4 * voice > static_cast<float>(stretch.size)) found(stretch);
  }
}

}  // namespace sottovoce::offline::health
