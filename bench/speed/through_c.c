/* Runs the C interface, and times its hops: a call through ctypes is too coarse. */
#define _POSIX_C_SOURCE 199309L
#include <sottovoce.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* From a cold start. Unless `seconds` is null, it gets each hop's time. */
void stream(int enhancing, int rate, int preset, const int16_t* body, const int16_t* air,
            int16_t* out, int count, double* seconds) {
  const sottovoce_config config = {.rate = rate, .preset = preset};
  size_t size;
  sottovoce_denoiser* denoiser;
  if ((enhancing ? sottovoce_enhancer_size : sottovoce_size_for)(&config, NULL, &size) !=
      SOTTOVOCE_OK)
    abort();
  void* memory = malloc(size);
  if ((enhancing ? sottovoce_enhancer_init : sottovoce_init_for)(&config, NULL, memory, size,
                                                                 &denoiser) != SOTTOVOCE_OK)
    abort();
  const int hop = (int)sottovoce_latency(denoiser) / 2;
  for (int i = 0; i + hop <= count; i += hop) {
    const double start = seconds ? now() : 0;
    sottovoce_process_int16(denoiser, body + i, air + i, out + i, hop);
    if (seconds) *seconds++ = now() - start;
  }
  free(memory);
}

void whole(int enhancing, int rate, const float* body, const float* air, float* out, int count) {
  const sottovoce_recording recording = {.rate = rate, .count = count, .body = body, .air = {air}};
  size_t size;
  if ((enhancing ? sottovoce_enhance_size : sottovoce_denoise_size)(&recording, &size) < 0) abort();
  void* memory = malloc(size);
  if ((enhancing ? sottovoce_enhance : sottovoce_denoise)(&recording, memory, size, out, NULL) < 0)
    abort();
  free(memory);
}
