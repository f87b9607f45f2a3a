// The functions of sottovoce.h for whole recordings.
#include "sottovoce/denoise/offline/calls.hpp"
#include "sottovoce/denoise/offline/denoiser.hpp"

using namespace sottovoce;

sottovoce_status sottovoce_denoise_size(const sottovoce_recording* recording, size_t* size) {
  return offline::size_call<offline::Denoiser>(recording, size);
}

sottovoce_status sottovoce_denoise(const sottovoce_recording* recording, void* memory, size_t size,
                                   float* out, float* voice) {
  return offline::run_call<offline::Denoiser>(wearer::offline_weights(), recording, memory, size,
                                              out, voice);
}
