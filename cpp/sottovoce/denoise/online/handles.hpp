// The handles of sottovoce.h. A stream of any stage is a sottovoce_denoiser, so a stage adds only
// the two functions that size and build it.
#pragma once

#include "sottovoce/denoise/online/stream.hpp"

namespace sottovoce::stream {

inline Stream& unwrap(sottovoce_denoiser* handle) { return *reinterpret_cast<Stream*>(handle); }
inline const Stream& unwrap(const sottovoce_denoiser* handle) {
  return *reinterpret_cast<const Stream*>(handle);
}

template <class Stage>
sottovoce_status size_handle(const sottovoce_config* config, std::size_t* size) {
  if (config == nullptr || size == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  Plan plan;
  const sottovoce_status status = plan.read(*config);
  if (status == SOTTOVOCE_OK) *size = Stream::size<Stage>(plan);
  return status;
}

template <class Stage>
sottovoce_status init_handle(const sottovoce_config* config, void* memory, std::size_t size,
                             sottovoce_denoiser** handle) {
  if (config == nullptr || memory == nullptr || handle == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  Plan plan;
  if (const sottovoce_status status = plan.read(*config); status != SOTTOVOCE_OK) return status;
  if (size < Stream::size<Stage>(plan)) return SOTTOVOCE_TOO_SMALL;
  *handle = reinterpret_cast<sottovoce_denoiser*>(Stream::create<Stage>(plan, memory));
  return SOTTOVOCE_OK;
}

}  // namespace sottovoce::stream
