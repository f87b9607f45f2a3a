// Checks the canceller's prediction against the body channel before anything is removed.
#pragma once

#include <cmath>

#include "sottovoce/stream/averages.hpp"
#include "sottovoce/stream/layout.hpp"

namespace sottovoce::stream {

class Agreement {
 public:
  Agreement(const Layout& layout, Memory& memory)
      : layout_(layout),
        state_(memory.learned.take<State>()),
        shared_(memory.heard.array(layout.bins)),
        predicted_(memory.heard.array(layout.bins)),
        by_bin_(memory.fixed.array(layout.bins)) {}

  /// Each bin counts relative to the body's `level`, so that loud speech does not decide.
  void observe(const Spectrum& body, const Spectrum& prediction, const Array& level, float weight,
               Smoother& smooth) {
    const auto average = [&](const auto& product, Array& recent, float& overall) {
      smooth(product / level, by_bin_);
      recent += layout_.step(kRecentSeconds) * (by_bin_ - recent);
      overall += weight * layout_.step(kOverallSeconds) *
                 (by_bin_.min(kMostPerBin).max(-kMostPerBin).mean() - overall);
    };
    average(body.re * prediction.re + body.im * prediction.im, shared_, state_->shared);
    average(prediction.power(), predicted_, state_->predicted);
    state_->weight += weight * layout_.step(kOverallSeconds) * (1 - state_->weight);
    by_bin_ = (kLenience * shared_ / (predicted_ + kPowerFloor)).max(0.0F).min(1.0F);
  }

  /// From 0 to 1: how much of the prediction to subtract. It falls when the noise's path changes.
  const Array& by_bin() const { return by_bin_; }

  /// From 0 to 1: how sure it is that the air channel hears the body channel's noise at all.
  float trust() const {
    const float shared = std::max(state_->shared, 0.0F);
    const float squared_correlation =
        shared * shared / (state_->predicted * state_->weight + kPowerFloor);
    const float ratio = squared_correlation * state_->weight / kChance;
    return ratio * ratio / (1 + ratio * ratio);
  }

 private:
  static constexpr float kRecentSeconds = 0.1F;
  static constexpr float kOverallSeconds = 2.0F;
  static constexpr float kLenience = 2.0F;
  static constexpr float kMostPerBin = 2.0F;
  static constexpr float kChance = 0.00003F;

  struct State {
    float shared, predicted, weight;
  };

  const Layout& layout_;
  State* state_;
  Array shared_;
  Array predicted_;
  Array by_bin_;
};

}  // namespace sottovoce::stream
