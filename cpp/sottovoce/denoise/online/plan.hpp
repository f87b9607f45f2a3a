// A stream's configuration, once it has been checked.
#pragma once

#include <cstdlib>
#include <iterator>

#include "sottovoce/denoise/model_reader.hpp"
#include "sottovoce/denoise/online/layout.hpp"
#include "sottovoce/wearer/weights.hpp"

namespace sottovoce::stream {

inline constexpr int kMinBodyRate = 1000;

struct Plan {
  const wearer::Weights& weights;
  wearer::Primary primary;
  int rate = 0;
  int preset = 0;
  sottovoce_sensors sensors{};  ///< with every default filled in

  /// `given` may be null.
  sottovoce_status read(const sottovoce_config& config, const sottovoce_sensors* given) {
    if (config.preset < 0 || config.preset >= static_cast<int>(std::size(kPresets)) ||
        (config.model == nullptr && config.model_size != 0)) {
      return SOTTOVOCE_BAD_ARGUMENT;
    }
    if (config.rate < kMinRate || config.rate > kMaxRate) return SOTTOVOCE_BAD_RATE;
    rate = config.rate;
    preset = config.preset;
    if (given != nullptr) sensors = *given;
    if (sensors.references == 0) sensors.references = 1;
    if (sensors.axes == 0) sensors.axes = 1;
    if (sensors.body_rate == 0) sensors.body_rate = rate;
    if (!has_valid_sensors()) return SOTTOVOCE_BAD_SENSORS;
    if (config.model == nullptr) return SOTTOVOCE_OK;
    SpeechModel unused;
    return read_model(static_cast<const std::byte*>(config.model), config.model_size, unused);
  }

  Layout layout() const { return {rate, kPresets[preset], sensors.references, sensors.voiceless}; }

 private:
  bool has_valid_sensors() const {
    const auto within = [](int value, int least, int most) {
      return value >= least && value <= most;
    };
    const bool enhancing = primary == wearer::Primary::kAir;
    return within(sensors.references, 1, enhancing ? 1 : SOTTOVOCE_MAX_REFERENCES) &&
           sensors.voiceless >> static_cast<unsigned>(enhancing ? 0 : sensors.references) == 0 &&
           within(sensors.axes, 1, SOTTOVOCE_MAX_AXES) &&
           within(sensors.body_rate, kMinBodyRate, rate) && within(sensors.air_delay, -rate, rate);
  }
};

}  // namespace sottovoce::stream
