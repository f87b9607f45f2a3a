/* Filters raw 16-bit PCM: body and air interleaved on standard input, speech on standard output.
 *
 *   arecord -t raw -f S16_LE -c 2 -r 16000 | ./filter 16000 | aplay -t raw -f S16_LE -r 16000 */
#include <sottovoce.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 128 };

static void check(sottovoce_status status) {
  if (status == SOTTOVOCE_OK) return;
  fprintf(stderr, "%s\n", sottovoce_describe(status));
  if (status < 0) exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  const sottovoce_config config = {.rate = argc > 1 ? atoi(argv[1]) : 16000};
  size_t size;
  check(sottovoce_size(&config, &size));
  void* memory = malloc(size); /* Firmware would give a static array. */
  sottovoce_denoiser* denoiser;
  check(sottovoce_init(&config, memory, size, &denoiser));

  int16_t frames[BLOCK][2], speech[BLOCK];
  const sottovoce_input body = {&frames[0][0], SOTTOVOCE_INT16, 2};
  const sottovoce_input air = {&frames[0][1], SOTTOVOCE_INT16, 2};
  const sottovoce_output out = {speech, SOTTOVOCE_INT16, 1};
  sottovoce_status last = SOTTOVOCE_OK;
  size_t count;
  while ((count = fread(frames, sizeof frames[0], BLOCK, stdin)) > 0) {
    const sottovoce_status status = sottovoce_process_frames(denoiser, body, air, out, count);
    if (status != last) check(last = status);
    fwrite(speech, sizeof speech[0], count, stdout);
    fflush(stdout);
  }

  int16_t* tail = malloc(sottovoce_latency(denoiser) * sizeof *tail);
  check(sottovoce_flush_int16(denoiser, tail));
  fwrite(tail, sizeof *tail, sottovoce_latency(denoiser), stdout);
  free(tail);
  free(memory);
  return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS;
}
