// The calls of sottovoce.h for whole recordings, for any method.
#pragma once

#include "sottovoce/denoise/offline/plan.hpp"

namespace sottovoce::offline {

template <class Method>
sottovoce_status size_call(const sottovoce_recording* recording, std::size_t* size) {
  if (recording == nullptr || size == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  Plan plan;
  const sottovoce_status status = plan.read(*recording);
  if (status == SOTTOVOCE_OK) *size = Method::size(plan);
  return status;
}

template <class Method, class Weights>
sottovoce_status run_call(const Weights& weights, const sottovoce_recording* recording,
                          void* memory, std::size_t size, float* out, float* voice) {
  if (recording == nullptr || memory == nullptr || out == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  Plan plan;
  if (const sottovoce_status status = plan.read(*recording); status != SOTTOVOCE_OK) return status;
  if (size < Method::size(plan)) return SOTTOVOCE_TOO_SMALL;
  if (const sottovoce_status status = plan.measure(); status != SOTTOVOCE_OK) return status;
  Method method(plan, weights, Arena::within(memory));
  method.write(out);
  if (voice != nullptr) method.block().write_voice(voice);
  return method.block().status();
}

}  // namespace sottovoce::offline
