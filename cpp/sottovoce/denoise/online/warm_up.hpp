// Whatever a denoiser hears first, it takes for noise, and it may be switched on in the middle of
// a word. So until there has been a real pause, frames with a pitch are left alone.
#pragma once

#include "sottovoce/denoise/online/voicing.hpp"

namespace sottovoce::stream {

class WarmUp {
 public:
  WarmUp(const Layout& layout, Memory& memory)
      : layout_(layout), state_(memory.learned.take<State>()) {}

  /// Whether the frame that ends with `body` may be denoised. It overwrites `scratch`.
  bool allows(const Array& body, const Fft& fft, Spectrum& scratch) {
    State& state = *state_;
    if (state.calm > kPauseSeconds || state.waited > kLongestSeconds) return true;
    state.waited += layout_.hop_seconds();
    // Babble often has a faint pitch, so that counts only once there has been a clear one.
    const float pitch = periodicity(layout_, body, fft, scratch);
    if (state.clear < kClearSeconds) {
      state.clear = pitch > kClearPitch ? state.clear + layout_.hop_seconds() : 0;
    }
    const bool voiced = pitch > (state.clear >= kClearSeconds ? kFaintPitch : kClearPitch);
    state.calm = voiced ? 0 : state.calm + layout_.hop_seconds();
    return state.calm > kCalmSeconds;
  }

 private:
  static constexpr float kClearPitch = 0.86F;
  static constexpr float kClearSeconds = 0.015F;
  static constexpr float kFaintPitch = 0.68F;
  static constexpr float kCalmSeconds = 0.018F;
  static constexpr float kPauseSeconds = 0.15F;  // Longer than a consonant.
  static constexpr float kLongestSeconds = 3;    // A hum has a pitch for ever.

  struct State {
    float calm, waited, clear;
  };

  const Layout& layout_;
  State* state_;
};

}  // namespace sottovoce::stream
