// How far the canceller may learn in each band, given where the wearer model hears the voice.
#pragma once

#include "sottovoce/wearer/bands.hpp"

namespace sottovoce::stream {

/// A voice in the body channel only blurs the filter. One in both channels pulls it towards
/// cancelling that voice, so it counts far more, and in every band.
inline wearer::Row learning_weights(const wearer::Row& body_share, const wearer::Row& air_share) {
  const auto odds = [](const auto& share) { return share / (1.001F - share); };
  const wearer::Row both = body_share * air_share;
  const float overall = wearer::shared_band(both).mean();
  return 1 / (1 + 0.6F * odds(body_share.min(0.98F)) + 3 * odds(air_share) + 10 * odds(both) +
              100 * overall * odds(overall));
}

}  // namespace sottovoce::stream
