// Checks the canceller's prediction against the body channel before anything is removed.
#pragma once

#include <cmath>

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/layout.hpp"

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
    const float recent = layout_.step(kRecentSeconds);
    smooth(prediction.power() / level, by_bin_);
    predicted_ += recent * (by_bin_ - predicted_);
    smooth((body.re * prediction.re + body.im * prediction.im) / level, by_bin_);
    shared_ += recent * (by_bin_ - shared_);

    // The prediction has not seen this hop, so with no common noise these products average zero.
    by_bin_ = by_bin_.max(-kMostPerBin).min(kMostPerBin);
    const float keep = 1 - weight * layout_.step(kOverallSeconds);
    state_->sum = keep * state_->sum + weight * by_bin_.sum();
    state_->squares = keep * keep * state_->squares + weight * weight * by_bin_.square().sum();
    by_bin_ = (kLenience * shared_ / (predicted_ + kPowerFloor)).max(0.0F).min(1.0F);
  }

  /// From 0 to 1: how much of the prediction to subtract. It falls when the noise's path changes.
  const Array& by_bin() const { return by_bin_; }

  /// From 0 to 1: how sure it is that the air channel hears the body channel's noise at all.
  float trust() const {
    const float sum = std::max(state_->sum, 0.0F);
    const float alike = kAlike / (layout_.hop_seconds() * layout_.bin_hz());
    return 1 - 1 / (1 + std::pow(sum * sum / (alike * state_->squares + kPowerFloor), kTrustSlope));
  }

 private:
  static constexpr float kRecentSeconds = 0.037F;
  static constexpr float kLenience = 2.0F;
  static constexpr float kOverallSeconds = 2.0F;
  static constexpr float kMostPerBin = 2.0F;
  static constexpr float kAlike = 30.0F;  // neighbouring cells that count as one, with a margin
  static constexpr float kTrustSlope = 3.0F;

  struct State {
    float sum, squares;
  };

  const Layout& layout_;
  State* state_;
  Array shared_;
  Array predicted_;
  Array by_bin_;
};

}  // namespace sottovoce::stream
