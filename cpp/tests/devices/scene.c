/* scene KIND PRESET: runs a stream on body.raw and air.raw, at 16 kHz, into out.raw and state.bin,
 * and prints what that took as JSON. */
#include <sottovoce.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

enum { MOST_SAMPLES = 200000, MOST_BYTES = 300000 };

static const struct Kind {
  sottovoce_status (*size)(const sottovoce_config*, const sottovoce_sensors*, size_t*);
  sottovoce_status (*init)(const sottovoce_config*, const sottovoce_sensors*, void*, size_t,
                           sottovoce_denoiser**);
} kinds[] = {{sottovoce_size_for, sottovoce_init_for},
             {sottovoce_enhancer_size, sottovoce_enhancer_init}},
  *kind;

static int16_t body[MOST_SAMPLES], air[MOST_SAMPLES], out[MOST_SAMPLES];
static unsigned char memory[MOST_BYTES], state[MOST_BYTES];
static sottovoce_config config = {.rate = 16000};
static sottovoce_denoiser* denoiser;
static size_t count, size;
static unsigned long instructions, slowest_hop;

static void denoise(void) {
  if (kind->size(&config, NULL, &size) != SOTTOVOCE_OK || size > sizeof memory) exit(2);
  if (kind->init(&config, NULL, memory, size, &denoiser) != SOTTOVOCE_OK) exit(3);
  const size_t hop = sottovoce_latency(denoiser) / 2;
  count -= count % hop;
  for (size_t i = 0; i < count; i += hop) {
    const uint32_t start = board_instructions();
    if (sottovoce_process_int16(denoiser, body + i, air + i, out + i, hop) != SOTTOVOCE_OK) exit(4);
    const uint32_t spent = board_instructions() - start;
    instructions += spent;
    if (spent > slowest_hop) slowest_hop = spent;
  }
  if (sottovoce_save(denoiser, state, sizeof state) != SOTTOVOCE_OK) exit(5);
}

static size_t load(const char* path, int16_t* samples) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) exit(6);
  const size_t loaded = fread(samples, sizeof *samples, MOST_SAMPLES, file);
  fclose(file);
  return loaded;
}

static void store(const char* path, const void* bytes, size_t length) {
  FILE* file = fopen(path, "wb");
  if (file == NULL || fwrite(bytes, 1, length, file) != length || fclose(file) != 0) exit(7);
}

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  kind = &kinds[atoi(argv[1])];
  config.preset = atoi(argv[2]);
  load("air.raw", air);
  count = load("body.raw", body);
  const unsigned long stack = board_stack_of(denoise);
  store("out.raw", out, count * sizeof *out);
  store("state.bin", state, sottovoce_saved_size(denoiser));
  printf("{\"memory\": %lu, \"stack\": %lu, \"instructions\": %lu, \"slowest_hop\": %lu}\n",
         (unsigned long)size, stack, instructions, slowest_hop);
  return 0;
}
