// The functions of sottovoce.h that build an enhancer. The denoiser's functions run it.
#include "sottovoce/enhance/online.hpp"

#include "sottovoce/denoise/online/handles.hpp"

using namespace sottovoce::stream;

sottovoce_status sottovoce_enhancer_size(const sottovoce_config* config, size_t* size) {
  return size_handle<Enhancer>(config, size);
}

sottovoce_status sottovoce_enhancer_init(const sottovoce_config* config, void* memory, size_t size,
                                         sottovoce_enhancer** enhancer) {
  return init_handle<Enhancer>(config, memory, size, enhancer);
}

float sottovoce_enhancer_voice(const sottovoce_enhancer* enhancer) {
  if (enhancer == nullptr || !unwrap(enhancer).air_is_primary()) return 0;
  return unwrap(enhancer).stage<Enhancer>().voice();
}
