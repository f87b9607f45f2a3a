// Where the air channel has no voice to give, the body channel stands in for it: equalised towards
// the spectrum of speech in air, and at the level that the air channel's voice had, if it had one.
#pragma once

#include "sottovoce/wearer/network.hpp"

namespace sottovoce::enhance {

/// Zeroed memory is a fresh one.
class alignas(64) Fallback {
 public:
  /// Takes in a frame that comes `seconds` after the last.
  void follow(const wearer::Observation& seen, const wearer::Verdict& verdict, bool air_is_silent,
              float seconds) {
    const wearer::Row voice = verdict.body_share * seen.body;
    const auto weights = wearer::shared_band(voice).sqrt().eval();
    const float heard = air_is_silent ? 0
                                      : (weights * wearer::shared_band(verdict.air_share)).sum() /
                                            (weights.sum() + kTiny);
    const float speaking = verdict.voice * verdict.voice;
    const float quick = speaking * seconds / (seconds + kQuickSeconds);
    spoken_ += quick * (1 - spoken_);
    audible_ += quick * (heard - audible_);

    const float slow = speaking * seconds / (seconds + kSlowSeconds);
    tone_ += slow * (voice - tone_);
    // Only plain speech sets the level, and by its logarithm, so that one gust cannot.
    const float step = slow * std::clamp(heard / kPlain - 1, 0.0F, 1.0F);
    const float in_air = wearer::total_power(verdict.air_share.square() * seen.air) + kTiny;
    known_ += step * (1 - known_);
    level_ +=
        step * ((std::log(in_air) - std::log(wearer::total_power(voice) + kTiny)) / 2 - level_);
  }

  /// From 0 to 1: how much of the output should be the body channel.
  float share() const {
    // The air channel has the benefit of the doubt until a syllable has been heard.
    const float doubt = kDoubt * (1 - spoken_);
    const float audible = (audible_ + doubt * kPlain) / (spoken_ + doubt);
    return std::clamp((kAudible - audible) / (kAudible - kInaudible), 0.0F, 1.0F);
  }

  /// The gains that turn the body channel's voice into the stand-in. `own_level` is the gain that
  /// would leave it as loud as it was recorded.
  wearer::Row equaliser(float own_level) const {
    wearer::Row gains;
    for (int band = 0; band < wearer::kBands; ++band) {
      const Range near = overlap({0, wearer::kBands}, {band - 4, 9});  // Wider than any pitch.
      const float hz = wearer::kNarrowestHz * (static_cast<float>(wearer::band_edge(band)) + 0.5F);
      const float natural =
          hz * hz / (hz * hz + kLowestHz * kLowestHz) / (hz * hz + kKneeHz * kKneeHz);
      gains[band] = natural / (tone_.segment(near.first, near.size).mean() + kTiny);
    }
    // Half of the way, in decibels: the rest would raise the sensor's own noise.
    gains = gains.sqrt();
    gains *= (wearer::total_power(tone_) + kTiny) / (wearer::total_power(gains * tone_) + kTiny);
    gains = gains.max(1 / kMostBoost).min(kMostBoost).sqrt();
    const float trust = std::clamp(known_ * kSlowSeconds / kSureSeconds - 1, 0.0F, 1.0F);
    return gains * std::exp(trust * level_ / (known_ + kTiny) + (1 - trust) * std::log(own_level));
  }

 private:
  /// The voice's share of the air channel, in the cells where the body channel has it.
  static constexpr float kPlain = 0.3F, kAudible = 0.08F, kInaudible = 0.035F;
  static constexpr float kDoubt = 0.1F;
  static constexpr float kQuickSeconds = 0.15F, kSureSeconds = 0.4F, kSlowSeconds = 4;
  /// Speech in air is level between these, and falls by 6 dB an octave outside them.
  static constexpr float kLowestHz = 150, kKneeHz = 500;
  static constexpr float kMostBoost = 16;
  static constexpr float kTiny = 1e-20F;

  wearer::Row tone_;
  float spoken_, audible_;
  float known_, level_;
};

}  // namespace sottovoce::enhance
