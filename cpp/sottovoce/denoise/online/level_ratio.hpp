// How loud the noise is in one signal, band by band, given its level in another.
#pragma once

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/wearer/bands.hpp"

namespace sottovoce::stream {

/// Whatever only the first signal holds, the voice above all, can only raise the ratio of their
/// powers. So the estimate rises slowly and falls quickly. Zeroed memory is a fresh one.
struct alignas(kAlignment) LevelRatio {
  wearer::Row mean;    ///< of the ratio's logarithm
  wearer::Row filled;  ///< from 0 to 1, as in `Forgetting`

  static wearer::Row of(const wearer::Row& power, const wearer::Row& given) {
    return ((power + kPowerFloor) / (given + kPowerFloor)).log();
  }

  /// `step` is the new ratio's weight in the long run. `weights` scale it, and so does `rise` where
  /// the estimate would rise. A fall of `kSurprise` is hardly chance, and needs no weight.
  EIGEN_DONT_INLINE void follow(const wearer::Row& ratio, float step, const wearer::Row& weights,
                                float rise) {
    constexpr float kLeastRise = 0.15F;  // so that it recovers even where all seems to be voice
    constexpr float kSurprise = 6;       // 26 dB
    mean = (filled > 0).select(mean, ratio);
    filled += step * weights * (1 - filled);
    const wearer::Row change = ratio - mean;
    const wearer::Row usual = step * weights / filled;
    const wearer::Row falling = usual + step * (change / kSurprise).square().square();
    mean += change * (change > 0).select(rise * (usual + kLeastRise * step), falling).min(1.0F);
  }
};

}  // namespace sottovoce::stream
