// Keeps the wearer's voice, where the air microphone hears it, from being taken for noise.
//
// The wearer speaks when the body channel is louder than the air channel explains, or far above its
// own floor. The speech is aloud if the air channel rises above its noise in the same bins. While
// both hold, nothing is learned about the noise and the air channel counts only up to its level in
// the pauses. A murmur leaves the air channel alone, so it closes no gate.
#pragma once

#include <cmath>

#include "sottovoce/stream/background.hpp"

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

  void observe(const Powers& body, const Powers& air, const Background& background) {
    State& state = *state_;
    // Loud noise is believed more readily from a wearer who has been murmuring.
    const float ceiling = kCeiling * std::exp(kHabitEffect * (0.5F - state.habit));
    const auto noise = (background.coupling() * air.smooth).min(ceiling * background.floor());
    Array& speech = gate_;
    speech = body.fine * (body.smooth / (body.smooth + kMargin * noise)).square();
    const float total = body.fine.sum();
    const float spoken = speech.sum();
    const float heard = (speech * (air.fine / (air.fine + air_noise_))).sum();

    state.habit += layout_.step(kHabitSeconds) * (heard - state.habit * spoken) / total;
    state.spoken += layout_.step(kAloudSeconds) * (spoken - state.spoken);
    state.heard += layout_.step(kAloudSeconds) * (heard - state.heard);
    const float speaking = sharpen(spoken / total, kSpeakingShare, kSpeakingSlope);
    const float aloud =
        sharpen(state.heard / (state.spoken + kPowerFloor), kAloudShare, kAloudSlope);
    voice_ = speaking * aloud;

    const float step =
        state.pauses.next(layout_.step(kNoiseSeconds) * unless(speaking, kPauseCaution));
    air_noise_ += step * (air.smooth.min(kNoiseRise * air_noise_) - air_noise_);
    gate_ = 1 - voice_ * (1 - (kHeadroom * air_noise_ / air.fine).min(1.0F));
  }

  /// From 0 to 1: how sure it is that the wearer is speaking aloud.
  float voice() const { return voice_; }

  /// From 0 to 1: how far this frame may teach anything about the noise.
  float learning_weight() const { return unless(voice_, kLearningCaution); }

  /// From 0 to 1: the share of each bin of the air channel that is noise.
  const Array& gate() const { return gate_; }

 private:
  static constexpr float kCeiling = 410.0F;
  static constexpr float kFirstHabit = 0.55F;
  static constexpr float kHabitEffect = 12.0F;
  static constexpr float kHabitSeconds = 0.33F;
  static constexpr float kMargin = 6.8F;
  static constexpr float kAloudSeconds = 1.3F;
  static constexpr float kSpeakingShare = 0.053F;
  static constexpr float kSpeakingSlope = 3.6F;
  static constexpr float kAloudShare = 0.5F;
  static constexpr float kAloudSlope = 5.6F;
  static constexpr float kNoiseSeconds = 0.02F;
  static constexpr float kNoiseRise = 10.0F;
  static constexpr float kPauseCaution = 8.0F;
  static constexpr float kLearningCaution = 15.0F;
  static constexpr float kHeadroom = 1.3F;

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
};

}  // namespace sottovoce::stream
