// Whatever a denoiser hears first, it takes for noise. So if it is switched on in the middle of a
// word, it waits until the body channel has no pitch.
#pragma once

#include "sottovoce/stream/fft.hpp"
#include "sottovoce/stream/layout.hpp"

namespace sottovoce::stream {

class WarmUp {
 public:
  WarmUp(const Layout& layout, Memory& memory)
      : layout_(layout), state_(memory.learned.take<State>()) {}

  bool done() const { return state_->calm > kCalmSeconds || state_->waited > kLongestSeconds; }

  /// Returns `done()`. It overwrites `scratch`.
  bool observe(const Array& power, const Fft& fft, Spectrum& scratch) {
    scratch.re = power;
    scratch.re.head<2>().setZero();  // Rumble resembles itself at every lag.
    scratch.im.setZero();
    fft.inverse(scratch);
    const Array correlation = fft.signal();
    bool pitched = false;
    for (Index lag = layout_.rate / kHighestHz; lag < layout_.rate / kLowestHz; ++lag) {
      const float overlap = 1 - static_cast<float>(lag) / static_cast<float>(layout_.window);
      pitched = pitched || correlation[lag] > kPitched * overlap * correlation[0];
    }
    state_->calm = pitched ? 0 : state_->calm + layout_.hop_seconds();
    state_->waited += layout_.hop_seconds();
    return done();
  }

 private:
  static constexpr Index kLowestHz = 80;
  static constexpr Index kHighestHz = 400;
  static constexpr float kPitched = 0.72F;
  static constexpr float kCalmSeconds = 0.018F;
  static constexpr float kLongestSeconds = 2;  // A hum has a pitch for ever.

  struct State {
    float calm, waited;
  };

  const Layout& layout_;
  State* state_;
};

}  // namespace sottovoce::stream
