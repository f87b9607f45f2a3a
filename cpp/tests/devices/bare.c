/* The least firmware that keeps every function of the stream. It is linked and never run. */
#include <sottovoce.h>

#include "model.h"

void firmware(void* memory, size_t size, float* samples, int16_t* pcm) {
  const sottovoce_config config = {16000, SOTTOVOCE_SMALL, sottovoce_model, sizeof sottovoce_model};
  sottovoce_denoiser* denoiser;
  sottovoce_describe(sottovoce_size(&config, &size));
  sottovoce_init(&config, memory, size, &denoiser);
  sottovoce_set_frozen(denoiser, 0);
  sottovoce_set_bypass(denoiser, 0);
  sottovoce_set_max_attenuation(denoiser, 20);
  sottovoce_restore(denoiser, samples, sottovoce_saved_size(denoiser));
  sottovoce_process(denoiser, samples, samples, samples, sottovoce_latency(denoiser));
  sottovoce_process_int16(denoiser, pcm, pcm, pcm, 1);
  sottovoce_flush(denoiser, samples);
  sottovoce_flush_int16(denoiser, pcm);
  sottovoce_save(denoiser, samples, size);
  samples[0] = sottovoce_voice(denoiser) + sottovoce_attenuation(denoiser);
  sottovoce_reset(denoiser);
}
