// Where the air channel lags, a frame's newest samples have little of their prediction yet, and the
// wearer model would hear noise that is about to go. So their residual is lowered as far as that of
// earlier ones fell a hop later. They are analysed, but never synthesised.
#pragma once

#include "sottovoce/denoise/online/averages.hpp"

namespace sottovoce::stream {

/// Zeroed memory is a fresh one.
class Completion {
 public:
  void apply(const Array& body, Array& prediction, const Layout& layout) {
    const Index count = layout.hop / 2;
    const auto residual = body - prediction;
    const float step = layout.step(kSeconds);
    late_ += step * (residual.tail(layout.hop + count).head(count).square().sum() - late_);
    const float left = std::sqrt(std::min(late_ / (early_ + kPowerFloor), 1.0F));
    early_ += step * (residual.tail(count).square().sum() - early_);
    prediction.tail(count) += (1 - left) * residual.tail(count);
  }

 private:
  static constexpr float kSeconds = 1;

  float early_, late_;  // the newest residual's power, at once and a hop later
};

}  // namespace sottovoce::stream
