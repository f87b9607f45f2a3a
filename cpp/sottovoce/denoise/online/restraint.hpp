// How much of what the wearer model proposes is done. A sound that is far louder than any noise of
// the last seconds is more likely the wearer's, so it is removed only once it has lasted.
#pragma once

#include "sottovoce/denoise/online/averages.hpp"

namespace sottovoce::stream {

/// Zeroed memory is a fresh one.
class Restraint {
 public:
  /// The share of a frame's noise to remove, given that noise's power and the whole frame's.
  float share(float noise, float whole, const Layout& layout) {
    const float most = kHeadroom * peak_ + kAlways * whole + kPowerFloor;
    const float removed = std::min(noise, most);
    const float risen = peak_ + layout.step(kRiseSeconds) * (removed - peak_);
    peak_ = std::max(risen, (1 - layout.step(kFallSeconds)) * peak_);
    return std::sqrt(most / std::max(noise, most));
  }

  /// For noise of this power that is known already.
  void expect(float noise) { peak_ = noise; }

 private:
  static constexpr float kHeadroom = 16;
  static constexpr float kAlways = 0.005F;
  static constexpr float kRiseSeconds = 0.3F;
  static constexpr float kFallSeconds = 3;

  float peak_;  // of the noise that was removed
};

}  // namespace sottovoce::stream
