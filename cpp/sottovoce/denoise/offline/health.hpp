// Checks for recordings in which there is nothing to cancel with. None of them judges the wearer.
#pragma once

#include "sottovoce.h"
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
  return signal.is_constant || constant(frame - 1) || constant(frame);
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
         unexplained({range.first, range.size - 1}, range.size / 8192 * 2 + 1, pair) < kExact;
}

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
        const Band x = wearer::shared_band(seen[t].cross_re),
                   y = wearer::shared_band(seen[t].cross_im);
        const Band scale = (x.square() + y.square() + 1e-30F).rsqrt();
        re += x * scale, im += y * scale, chance += (x * scale).square() + (y * scale).square();
      }
      excess += (re.square() + im.square() - chance).sum();
      variance += 2 * chance.square().sum();  // Twice, as neighbouring bands overlap too.
    }
  });
  return excess > kDeviations * std::sqrt(variance);
}

/// One channel's power in each frame, over its power when it is loud.
class Levels {
 public:
  /// `scratch` holds one value a frame.
  Levels(const wearer::Observation* seen, wearer::Row wearer::Observation::* channel, Index frames,
         float* scratch)
      : seen_(seen), channel_(channel) {
    for (Index t = 0; t < frames; ++t) scratch[t] = (*this)[t];
    float* const loud = scratch + frames * 3 / 4;
    std::nth_element(scratch, loud, scratch + frames);
    if (frames > 0 && *loud > 0) loud_ = *loud;
  }

  float operator[](Index t) const {
    return (seen_[t].*channel_).tail<wearer::kBands - 3>().sum() / loud_;
  }

 private:
  const wearer::Observation* seen_;
  wearer::Row wearer::Observation::* channel_;
  float loud_ = 1;
};

/// Calls `found(run)` on each run of frames for which `holds(t)`.
template <class Holds, class Found>
void find_runs(Index frames, const Holds& holds, const Found& found) {
  for (Index first = 0, end = 0; first < frames; first = ++end) {
    while (end < frames && holds(end)) ++end;
    if (end > first) found(Range{first, end - first});
  }
}

/// Not a warning: a body channel that has dropped out has nothing to clean, but would teach the
/// filters to do nothing.
inline constexpr std::int8_t kNearSilence = -1;

/// Calls `mark(frames, cause)` on each stretch in which a microphone is at fault.
template <class Mark>
void find_faults(const wearer::Observation* seen, const wearer::Verdict* verdicts, Index frames,
                 bool air_is_needed, float* scratch, const Mark& mark) {
  constexpr Index kSecond = 31;
  const Levels body(seen, &wearer::Observation::body, frames, scratch);
  const Levels air(seen, &wearer::Observation::air, frames, scratch);
  // With the frame on either side, which the fault half covers.
  const auto widened = [=](Range run) {
    return overlap({0, frames}, {run.first - 1, run.size + 2});
  };

  const auto knocked = [&](Index t) { return air[t] > 300 * std::max(body[t], 1.0F); };
  find_runs(frames, knocked, [&](Range run) {
    if (run.size <= 3) mark(run, SOTTOVOCE_KNOCK);
  });
  // The air channel is faint in the pauses of a quiet room too, but not while the wearer speaks.
  const auto faint_air = [&](Index t) { return air_is_needed && air[t] < 1e-3F; };
  find_runs(frames, faint_air, [&](Range run) {
    float voice = 0;
    for (Index t = run.first; t < run.end(); ++t) voice += body[t] > 1e-3F ? verdicts[t].voice : 0;
    if (run.size >= kSecond && 4 * voice > static_cast<float>(run.size)) {
      mark(widened(run), SOTTOVOCE_DEAD_AIR);
    }
  });
  const auto faint_body = [&](Index t) { return body[t] < 1e-5F; };
  find_runs(frames, faint_body, [&](Range run) {
    if (run.size >= kSecond / 2) mark(widened(run), kNearSilence);
  });
}

}  // namespace sottovoce::offline::health
