// Makes the handles of sottovoce.h. A stream of any stage is a sottovoce_denoiser, so a stage adds
// only the two functions that size and build it.
#pragma once

#include "sottovoce/denoise/online/stream.hpp"

namespace sottovoce::stream {

template <class Stage>
sottovoce_status size_handle(const wearer::Weights& weights, const sottovoce_config* config,
                             const sottovoce_sensors* sensors, std::size_t* size) {
  if (config == nullptr || size == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  Plan plan{weights, Stage::kPrimary};
  const sottovoce_status status = plan.read(*config, sensors);
  if (status == SOTTOVOCE_OK) *size = Stream::size<Stage>(plan);
  return status;
}

template <class Stage>
sottovoce_status init_handle(const wearer::Weights& weights, const sottovoce_config* config,
                             const sottovoce_sensors* sensors, void* memory, std::size_t size,
                             sottovoce_denoiser** handle) {
  if (config == nullptr || memory == nullptr || handle == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  Plan plan{weights, Stage::kPrimary};
  const sottovoce_status status = plan.read(*config, sensors);
  if (status != SOTTOVOCE_OK) return status;
  if (size < Stream::size<Stage>(plan)) return SOTTOVOCE_TOO_SMALL;
  *handle = reinterpret_cast<sottovoce_denoiser*>(Stream::create<Stage>(plan, memory));
  return SOTTOVOCE_OK;
}

}  // namespace sottovoce::stream
