// The functions of sottovoce.h that enhance a whole recording.
#include "sottovoce/enhance/offline.hpp"

#include "sottovoce/denoise/offline/calls.hpp"

using namespace sottovoce;

sottovoce_status sottovoce_enhance_size(const sottovoce_recording* recording, size_t* size) {
  return offline::size_call<offline::Enhancer>(recording, size);
}

sottovoce_status sottovoce_enhance(const sottovoce_recording* recording, void* memory, size_t size,
                                   float* out, float* voice) {
  if (recording != nullptr && ((recording->voiceless & 1U) != 0 || out == recording->air[0])) {
    return SOTTOVOCE_BAD_ARGUMENT;
  }
  const offline::Enhancer::Weights weights{wearer::offline_weights(), wearer::enhancer_weights()};
  return offline::run_call<offline::Enhancer>(weights, recording, memory, size, out, voice);
}
