// The speech templates that a stream starts from, on its own bins. Each adds up to one.
#pragma once

#include <cmath>

#include "sottovoce/core/arena.hpp"
#include "sottovoce/denoise/model_reader.hpp"

namespace sottovoce::stream {

class Templates {
 public:
  static Index rank(const SpeechTemplates& model) { return model.rank > 0 ? model.rank : kBands; }

  static void write(const SpeechTemplates& model, float bin_hz, MatrixView<float> out) {
    for (Index k = 0; k < out.rows; ++k) {
      Array shape = row(out, k);
      for (Index bin = 0; bin < out.cols; ++bin) {
        const float hz = static_cast<float>(bin) * bin_hz;
        shape[bin] = model.rank > 0 ? model.resampled(k, hz, bin_hz) : band(k, hz);
      }
      // An empty bin could never be learned, and speech in it would be lost.
      shape = shape / std::max(shape.maxCoeff(), 1e-30F) + kLeast;
      shape /= shape.sum();
    }
  }

 private:
  static constexpr Index kBands = 12;
  static constexpr float kTopHz = 8000;
  static constexpr float kKneeHz = 150.0F;
  static constexpr float kSharpness = 1.6F;
  static constexpr float kSkirt = 0.003F;
  static constexpr float kCutoffHz = 610.0F;
  static constexpr float kRolloff = 4.4F;
  static constexpr float kLeast = 0.000001F;

  /// Without a model: overlapping bands, wider as they rise, under the low-pass of body tissue.
  static float band(Index k, float hz) {
    const float position =
        (kBands - 1) * std::log(1 + hz / kKneeHz) / std::log(1 + kTopHz / kKneeHz);
    const float distance = position - static_cast<float>(k);
    return (std::exp(-kSharpness * distance * distance) + kSkirt) /
           (1 + std::pow(hz / kCutoffHz, kRolloff));
  }
};

}  // namespace sottovoce::stream
