// Keeps the wearer's voice, where the air microphone hears it, from being taken for noise.
//
// The wearer speaks when the body channel is louder than the air channel explains, or far above its
// own floor. The speech is aloud if the air channel rises above its noise in the same bins. While
// both hold, nothing is learned about the noise and the air channel counts only up to its level in
// the pauses. A murmur leaves the air channel alone, so it closes no gate.
//
// A voice that dominates both channels slips past those tests, and `Voicing` reports it. Then
// whatever rises well above the floors is speech, and the noise is what lies near them.
#pragma once

#include <cmath>

#include "sottovoce/denoise/online/background.hpp"

namespace sottovoce::stream {

/// One channel's power in this frame, by bin and smoothed across bins.
struct Powers {
  Array fine;
  Array smooth;
};

class VoiceGuard {
 public:
  VoiceGuard(const Layout& layout, Memory& memory)
      : layout_(layout),
        state_(memory.learned.take<State>()),
        air_noise_(memory.learned.array(layout.bins)),
        gate_(memory.fixed.array(layout.bins)) {}

  void start(const Powers& air) {
    air_noise_ = air.smooth;
    state_->habit = kFirstHabit;
  }

  /// `voiced` is the belief of `Voicing`.
  void observe(const Powers& body, const Powers& air, const Background& background, float voiced) {
    State& state = *state_;
    // Loud noise is believed more readily from a wearer who has been murmuring.
    const float habit = state.habit + voiced * std::max(kVoicedHabit - state.habit, 0.0F);
    const float ceiling = kCeiling * std::exp(kHabitEffect * (0.5F - habit));
    const auto noise = (background.coupling() * air.smooth).min(ceiling * background.body_floor());
    Array& speech = gate_;
    speech = body.fine * (body.smooth / (body.smooth + kMargin * noise)).square();
    const float total = body.fine.sum();
    const float spoken = speech.sum();
    const float heard = (speech * (air.fine / (air.fine + air_noise_))).sum();

    state.habit += layout_.step(kHabitSeconds) * (heard - state.habit * spoken) / total;
    // Loud frames count for more, up to a limit, or one knock would decide for a minute.
    const float scale = 1 / (total + kLoudest * background.body_floor().sum());
    state.spoken += layout_.step(kAloudSeconds) * (scale * spoken - state.spoken);
    state.heard += layout_.step(kAloudSeconds) * (scale * heard - state.heard);
    const float speaking = sharpen(spoken / total, kSpeakingShare, kSpeakingSlope);
    const float share = state.heard / (state.spoken + kPowerFloor);
    const float aloud = std::max(voiced, sharpen(share, kAloudShare, kAloudSlope));
    voice_ = speaking * aloud;
    // A louder path for the noise looks like a faint voice, and only learning can explain it away.
    const float plainly = std::max(voiced, sharpen(share, kPlainShare, kAloudSlope));
    weight_ = std::max(unless(voice_, kLearningCaution), kLeastWeight * (1 - plainly));

    const float step =
        state.pauses.next(layout_.step(kNoiseSeconds) * unless(speaking, kPauseCaution));
    air_noise_ += step * (air.smooth.min(kNoiseRise * air_noise_) - air_noise_);
    // One missed onset would otherwise leave the voice in that level until the next pause.
    slack_ = 1 / (std::pow(voiced, kSlackSlope) + kPowerFloor);
    air_noise_ = air_noise_.min(kOverFloor * slack_ * background.air_floor());
    gate_ = 1 - voice_ * (1 - (kHeadroom * air_noise_ / air.smooth).min(1.0F));
  }

  /// From 0 to 1: how sure it is that the wearer is speaking aloud.
  float voice() const { return voice_; }

  /// From 0 to 1: how far this frame may teach anything about the noise.
  float learning_weight() const { return weight_; }

  /// From 1 up: how far the noise may stray from what the floors say. A voice holds it at 1.
  float slack() const { return slack_; }

  /// From 0 to 1: the share of each bin of the air channel that is noise.
  const Array& gate() const { return gate_; }

 private:
  // Is the wearer speaking?
  static constexpr float kMargin = 6.8F;     // of speech over the noise that is expected
  static constexpr float kCeiling = 300.0F;  // of that noise over the body's floor
  static constexpr float kHabitEffect = 12.0F;
  static constexpr float kHabitSeconds = 0.33F;
  static constexpr float kFirstHabit = 0.55F;
  static constexpr float kSpeakingShare = 0.053F;  // of the body's power
  static constexpr float kSpeakingSlope = 3.6F;
  // Aloud? These are shares of the speech that the air channel rose with.
  static constexpr float kAloudShare = 0.48F;
  static constexpr float kPlainShare = 0.68F;
  static constexpr float kAloudSlope = 5.6F;
  static constexpr float kAloudSeconds = 2.0F;
  static constexpr float kLoudest = 50000.0F;  // over the body's floor
  // With a voice in both channels.
  static constexpr float kVoicedHabit = 0.83F;  // sets the ceiling
  static constexpr float kOverFloor = 2.5F;     // the most noise in the air, over its floor
  static constexpr float kSlackSlope = 4.5F;
  // The air channel's level in the pauses, and the gate's level over that.
  static constexpr float kNoiseSeconds = 0.02F;
  static constexpr float kNoiseRise = 10.0F;
  static constexpr float kPauseCaution = 8.0F;
  static constexpr float kHeadroom = 2.2F;
  // Learning during speech.
  static constexpr float kLearningCaution = 15.0F;
  static constexpr float kLeastWeight = 0.02F;

  struct State {
    float spoken, heard;  // Recent speech power, and how much of it the air channel rose with.
    float habit;          // Their ratio with every frame of speech counted alike, loud or soft.
    Forgetting pauses;
  };

  /// A smooth step from 0 to 1 that is one half where `share` is `middle`.
  static float sharpen(float share, float middle, float slope) {
    share = std::clamp(share, 1e-4F, 1 - 1e-4F);
    return 1 / (1 + std::pow((1 - share) / share * middle / (1 - middle), slope));
  }

  /// The probability of the opposite, with the odds of `probability` raised `caution` times.
  static float unless(float probability, float caution) {
    return (1 - probability) / (1 - probability + caution * probability);
  }

  const Layout& layout_;
  State* state_;
  Array air_noise_;
  Array gate_;
  float voice_ = 0;
  float weight_ = 0;
  float slack_ = 1;
};

}  // namespace sottovoce::stream
