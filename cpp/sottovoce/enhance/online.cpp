// The functions of sottovoce.h that build an enhancer. The denoiser's functions run it.
#include "sottovoce/enhance/online.hpp"

#include "sottovoce/denoise/online/handles.hpp"

using namespace sottovoce::stream;
using sottovoce::wearer::enhancer_weights;

sottovoce_status sottovoce_enhancer_size(const sottovoce_config* config,
                                         const sottovoce_sensors* sensors, size_t* size) {
  return size_handle<Enhancer>(enhancer_weights(), config, sensors, size);
}

sottovoce_status sottovoce_enhancer_init(const sottovoce_config* config,
                                         const sottovoce_sensors* sensors, void* memory,
                                         size_t size, sottovoce_enhancer** enhancer) {
  return init_handle<Enhancer>(enhancer_weights(), config, sensors, memory, size, enhancer);
}
