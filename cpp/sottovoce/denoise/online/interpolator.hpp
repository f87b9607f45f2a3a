// Brings a slow body sensor up to the stream's rate, a sample at a time, with a windowed sinc.
#pragma once

#include "sottovoce/core/fft.hpp"
#include "sottovoce/denoise/online/layout.hpp"
#include "sottovoce/denoise/online/samples.hpp"

namespace sottovoce::stream {

class Interpolator {
 public:
  Interpolator(int from_rate, int to_rate, Memory& memory)
      : from_(from_rate),
        to_(to_rate),
        kernel_(memory.fixed.array(is_needed() ? (kReach + 2) * kSteps + 2 : 0)),
        state_(memory.queued.take<State>()) {}

  void prepare() {
    for (Index i = 0; i < kernel_.size(); ++i) {
      const float x = kPi * static_cast<float>(i) / kSteps;
      const float window = i < kReach * kSteps ? 0.5F + 0.5F * std::cos(x / kReach) : 0;
      kernel_[i] = i == 0 ? 1 : window * std::sin(x) / x;
    }
  }

  bool is_needed() const { return from_ != to_; }

  /// In samples of the output.
  Index delay() const { return is_needed() ? divide_up(kReach * to_, from_) - 1 : 0; }

  /// How many samples come in while the next `count` go out.
  std::size_t due(std::size_t count) const {
    if (!is_needed()) return count;
    const std::uint64_t ticks = std::uint64_t{count} * from_ + (to_ - 1 - state_->ahead);
    return static_cast<std::size_t>(ticks / to_);
  }

  /// The next sample of the output. It calls `next_input()` if one is due.
  template <class Next>
  float step(const Next& next_input) {
    State& state = *state_;
    if (state.ahead < from_) {
      std::copy_backward(state.past, state.past + kTaps - 1, state.past + kTaps);
      state.past[0] = next_input();
      state.ahead += to_;
    }
    state.ahead -= from_;
    const float age =
        static_cast<float>(state.ahead + (delay() + 1) * from_ - to_) / static_cast<float>(to_);
    // Only differences are weighed, so that an offset as large as gravity leaves no image.
    const float nearest = state.past[std::lround(age)];
    float sum = nearest;
    for (Index i = 0; i < kTaps; ++i) {
      if (is_missing(state.past[i])) continue;
      sum += weight(std::abs(static_cast<float>(i) - age)) * (state.past[i] - nearest);
    }
    return sum;
  }

 private:
  static constexpr Index kReach = 6;  // samples of the input, on each side
  static constexpr Index kTaps = 2 * kReach + 1;
  static constexpr Index kSteps = 32;

  struct State {
    std::int32_t ahead;  // until the next input, where an input lasts `to_` and an output `from_`
    float past[kTaps];   // newest first
  };

  float weight(float distance) const {
    const float place = distance * kSteps;
    const auto below = static_cast<Index>(place);
    return kernel_[below] +
           (place - static_cast<float>(below)) * (kernel_[below + 1] - kernel_[below]);
  }

  std::int32_t from_, to_;
  Array kernel_;
  State* state_;
};

}  // namespace sottovoce::stream
