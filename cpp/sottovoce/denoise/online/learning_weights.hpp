// How far the canceller may learn in each band, given where the wearer model hears the voice.
#pragma once

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/wearer/bands.hpp"

namespace sottovoce::stream {

/// A voice in the body channel only blurs the filter. One in both channels pulls it towards
/// cancelling that voice, so it counts far more, and in every band. While the air channel holds
/// little but the voice, there is nothing else to learn. Zeroed memory is a fresh one.
class LearningWeights {
  using Row = wearer::Row;

 public:
  /// From the voice's share of each channel, and the air channel's power.
  Row next(const Row& body_share, const Row& air_share, const Row& air) {
    const float voice = (air_share * air).sum(), step = verdict_step(kAirSeconds);
    air_voice_ += step * (voice - air_voice_);
    air_noise_ += step * (air.sum() - voice - air_noise_);
    const float snr = air_voice_ / (air_noise_ + 1e-3F * air_voice_ + kPowerFloor);

    const auto odds = [](const auto& share) { return share / (1.001F - share); };
    const Row both = body_share * air_share;
    const float overall = wearer::shared_band(both).mean();
    const float everywhere = 100 * overall * odds(overall) + snr * snr * snr;
    return 1 / (1 + everywhere + 0.6F * odds(body_share.min(0.98F)) + 3 * odds(air_share) +
                10 * odds(both));
  }

 private:
  static constexpr float kAirSeconds = 1;

  float air_voice_, air_noise_;
};

}  // namespace sottovoce::stream
