// How much of what the wearer model proposes is done. Where there is little evidence or little to
// gain, the doubt goes to the voice.
#pragma once

#include "sottovoce/denoise/offline/listener.hpp"

namespace sottovoce::offline {

/// What to add to the body channel y, given the solver's estimate c: of_body y + of_estimate c.
struct Change {
  wearer::Row of_body, of_estimate;
};

class Restraint {
 public:
  Restraint(const Listener& listener, Index frames)
      : seen_(listener.seen()),
        verdicts_(listener.verdicts()),
        frames_(frames),
        trust_(std::min(static_cast<float>(frames) / kTrustedFrames, 1.0F)) {
    wearer::Row heard = wearer::Row::Zero(), air = heard, body = heard, changed = heard;
    for (Index t = 0; t < frames; ++t) {
      heard += verdicts_[t].air_share * seen_[t].air, air += seen_[t].air;
      changed += power(proposed(t), t), body += seen_[t].body;
    }
    const auto share = [](const wearer::Row& part, const wearer::Row& whole) {
      return wearer::total_power(part) / (wearer::total_power(whole) + 1e-20F);
    };
    clean_ = std::clamp(2 - share(changed, body) / kLittleNoise, 0.0F, 1.0F) *
             std::clamp(share(heard, air) / kPlainVoice - 1, 0.0F, 1.0F);
    most_ = std::min(kMostOfAFrame * wearer::total_power(body),
                     kMostOfTheNoise * wearer::total_power(changed)) /
            static_cast<float>(std::max<Index>(frames, 1));
  }

  /// In a voice aloud that is nearly clean, one large change is more likely a syllable than a
  /// noise.
  Change change(Index t) const {
    const Change wanted = proposed(t);
    const Range near = overlap({0, frames_}, {t - kSyllable, 2 * kSyllable + 1});
    float voice = trust_ < 1 ? 1 : 0;
    for (Index u = near.first; u < near.end(); ++u) voice = std::max(voice, verdicts_[u].voice);
    const float excess =
        1 - std::sqrt(most_ / std::max(wearer::total_power(power(wanted, t)), most_ + 1e-20F));
    const float share = trust_ * (1 - clean_ * voice * excess);
    return {share * wanted.of_body, share * wanted.of_estimate};
  }

 private:
  /// With fewer, under 1.5 s, a verdict rests on a syllable or two.
  static constexpr float kTrustedFrames = 46;
  /// Shares of the block's power: the noise's of the body channel, and the voice's of the air.
  static constexpr float kLittleNoise = 0.04F, kPlainVoice = 0.35F;
  static constexpr float kMostOfAFrame = 0.005F, kMostOfTheNoise = 0.4F;
  static constexpr float kAirDoubt = 8;
  static constexpr Index kSyllable = 4;

  Change proposed(Index t) const {
    const wearer::Verdict& verdict = verdicts_[t];
    // The solver can mistake for noise only a voice that the air channel holds.
    const wearer::Row blend = verdict.blend.max(1 - kAirDoubt * verdict.air_share.square());
    return {verdict.gain * (1 - blend) - 1, verdict.gain * blend};
  }

  wearer::Row power(const Change& change, Index t) const {
    return change.of_body *
               (change.of_body * seen_[t].body + 2 * change.of_estimate * seen_[t].overlap) +
           change.of_estimate.square() * seen_[t].estimate;
  }

  const wearer::Observation* seen_;
  const wearer::Verdict* verdicts_;
  Index frames_;
  float trust_;
  float clean_;
  float most_;
};

}  // namespace sottovoce::offline
