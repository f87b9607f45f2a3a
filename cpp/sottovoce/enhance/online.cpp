// The functions of sottovoce.h that build an enhancer. The denoiser's functions run it.
#include "sottovoce/enhance/online.hpp"

#include "sottovoce/denoise/online/handles.hpp"

using namespace sottovoce;

namespace {

bool has_one_air_microphone(const sottovoce_sensors* sensors) {
  return sensors == nullptr || (sensors->references <= 1 && sensors->voiceless == 0);
}

}  // namespace

sottovoce_status sottovoce_enhancer_size(const sottovoce_config* config,
                                         const sottovoce_sensors* sensors, size_t* size) {
  if (!has_one_air_microphone(sensors)) return SOTTOVOCE_BAD_SENSORS;
  return stream::size_handle<stream::Enhancer>(wearer::enhancer_weights(), config, sensors, size);
}

sottovoce_status sottovoce_enhancer_init(const sottovoce_config* config,
                                         const sottovoce_sensors* sensors, void* memory,
                                         size_t size, sottovoce_enhancer** enhancer) {
  if (!has_one_air_microphone(sensors)) return SOTTOVOCE_BAD_SENSORS;
  return stream::init_handle<stream::Enhancer>(wearer::enhancer_weights(), config, sensors, memory,
                                               size, enhancer);
}
