// One microphone's recent samples, centred and brought near unit level, so that the output does
// not depend on the channel's gain and powers stay within the range of a float.
#pragma once

#include <cmath>

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/layout.hpp"
#include "sottovoce/denoise/online/samples.hpp"

namespace sottovoce::stream {

class Channel {
 public:
  Channel(const Layout& layout, Memory& memory)
      : layout_(layout),
        level_(memory.learned.take<Level>()),
        recent_(memory.heard.take<Recent>()),
        history_(memory.heard.array(layout.window)) {}

  /// Takes in a hop. Returns false if the level is so far from the unit that the caller must
  /// forget everything in that unit, this object's state included, and offer the hop again.
  bool take(const Array& hop) {
    Recent& recent = *recent_;
    auto fresh = advance(history_, hop.size());
    recent.since_gap += 1, recent.since_silence += 1;
    fresh = hop;
    if (!(hop.abs().sum() <= kLargestSample)) {
      for (float& sample : fresh) sample = is_missing(sample) ? recent.offset : sample;
      recent.since_gap = 0;
    }
    const float span = fresh.maxCoeff() - fresh.minCoeff();
    if (span < 1 / kLargestSample) {
      fresh.setZero();
      recent.since_silence = 0;
      return true;
    }
    if (level_->unit == 0) level_->unit = span;
    recent.faint_seconds =
        span * kMostFall < level_->unit ? recent.faint_seconds + layout_.hop_seconds() : 0;
    if (span > kMostRise * level_->unit || recent.faint_seconds > kFaintSeconds) return false;

    follow_loudest(span);
    follow_offset(fresh.mean(), span);
    fresh = (fresh - recent.offset) * (1 / level_->unit);
    return true;
  }

  const Array& history() const { return history_; }
  /// Whether the level has left all that a microphone spans, as when a gain is switched.
  bool has_jumped() const { return recent_->jumped != 0; }
  /// Whether the newest hop is digital silence, or wholly missing.
  bool is_silent() const { return recent_->since_silence == 0; }
  float unit() const { return level_->unit; }
  void set_unit(float unit) { level_->unit = unit; }

  /// Whether the window holds a missing sample, or a hop of digital silence. The time before the
  /// recording began counts as both.
  bool has_gap() const { return recent_->since_gap < hops_in_window(); }
  bool has_silence() const { return recent_->since_silence < hops_in_window(); }

 private:
  // Even the smaller of these is more than the range of 16-bit audio.
  static constexpr float kMostRise = 1e7;
  static constexpr float kMostFall = 1e5;
  static constexpr float kJump = 1800;  // 65 dB
  static constexpr float kLoudestSeconds = 10;
  static constexpr float kFaintSeconds = 1;
  static constexpr float kOffsetSeconds = 1;
  static constexpr float kOffsetReach = 3;

  struct Level {
    float unit, loudest;
  };
  // The counts are floats because a float stops growing where an integer would wrap around.
  struct Recent {
    Forgetting offsets;
    float offset, span, faint_seconds, since_gap, since_silence;
    float far_below_seconds, jumped;
  };

  void follow_loudest(float span) {
    Recent& recent = *recent_;
    float& loudest = level_->loudest;
    recent.far_below_seconds =
        span * kJump < loudest ? recent.far_below_seconds + layout_.hop_seconds() : 0;
    const bool rose = loudest > 0 && span > kJump * loudest;
    recent.jumped = rose || recent.far_below_seconds > kFaintSeconds / 2 ? 1 : 0;
    loudest = std::max(loudest * (1 - layout_.step(kLoudestSeconds)), span);
  }

  /// One wild sample must not leave an offset for seconds, but a real step is followed at once.
  void follow_offset(float mean, float span) {
    Recent& recent = *recent_;
    const float reach = recent.span > 0 ? std::min(span, recent.span) : span;
    const float step = recent.offsets.next(layout_.step(kOffsetSeconds));
    recent.offset =
        std::clamp(recent.offset, mean - kOffsetReach * span, mean + kOffsetReach * span);
    recent.offset +=
        step * std::clamp(mean - recent.offset, -kOffsetReach * reach, kOffsetReach * reach);
    recent.span = span;
  }

  float hops_in_window() const {
    return static_cast<float>(layout_.window) / static_cast<float>(layout_.hop);
  }

  const Layout& layout_;
  Level* level_;
  Recent* recent_;
  Array history_;
};

}  // namespace sottovoce::stream
