/* Denoising of a body microphone with the help of an air microphone, live or afterwards. C99.
 *
 * The library allocates nothing and has no global state. Separate denoisers may run on separate
 * threads, but the calls on one denoiser must not overlap. */
#ifndef SOTTOVOCE_H
#define SOTTOVOCE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SOTTOVOCE_MAX_REFERENCES 4
#define SOTTOVOCE_MAX_AXES 3

/* Errors are negative, and a call that returns one has changed nothing. */
typedef enum sottovoce_status {
  SOTTOVOCE_OK = 0,
  /* Warnings: why some or all of the sound is passing through. */
  SOTTOVOCE_IDENTICAL_CHANNELS = 1,
  SOTTOVOCE_DEAD_AIR = 2,
  SOTTOVOCE_UNRELATED_CHANNELS = 3,
  SOTTOVOCE_LINE_UP_TONE = 4,
  SOTTOVOCE_TOO_SHORT = 5,
  SOTTOVOCE_DEAD_BODY = 6,
  SOTTOVOCE_KNOCK = 7,
  SOTTOVOCE_BAD_ARGUMENT = -1,
  SOTTOVOCE_BAD_RATE = -2,
  SOTTOVOCE_TOO_SMALL = -3,
  SOTTOVOCE_BAD_MODEL = -4,
  SOTTOVOCE_NEWER_MODEL = -5,
  SOTTOVOCE_BAD_STATE = -6,
  SOTTOVOCE_FOREIGN_STATE = -7,
  SOTTOVOCE_BAD_SAMPLE = -8,
  SOTTOVOCE_TOO_LONG = -9,
  SOTTOVOCE_BAD_SENSORS = -10
} sottovoce_status;

enum sottovoce_preset {
  SOTTOVOCE_DEFAULT = 0,     /* 16 ms */
  SOTTOVOCE_LOW_LATENCY = 1, /* 8 ms, for twice the work */
  SOTTOVOCE_SMALL = 2        /* 16 ms, for microcontrollers */
};

/* Only the rate is needed: `sottovoce_config config = {.rate = 16000};` */
typedef struct sottovoce_config {
  int32_t rate;      /* in Hz, from 4000 to 384000 */
  int32_t preset;    /* a sottovoce_preset */
  const void* model; /* NULL, or a speech model's file, which a stream checks and does not need */
  size_t model_size;
} sottovoce_config;

typedef struct sottovoce_denoiser sottovoce_denoiser;

/* A sentence about `status`, in static storage. */
const char* sottovoce_describe(sottovoce_status status);

/* Sets `*size` to the bytes of memory that sottovoce_init needs. */
sottovoce_status sottovoce_size(const sottovoce_config* config, size_t* size);

/* Builds a denoiser in `memory`, which may have any alignment. The memory stays yours: do not move
 * it while the denoiser is in use. There is nothing to destroy. */
sottovoce_status sottovoce_init(const sottovoce_config* config, void* memory, size_t size,
                                sottovoce_denoiser** denoiser);

/* The samples by which the output lags the body channel. 0 for NULL. */
size_t sottovoce_latency(const sottovoce_denoiser* denoiser);

/* Reads `count` samples of each channel and writes as many to `out`, which may be `body` or `air`.
 * How the audio is cut into calls does not change the output. Floats may have any scale, and NaN
 * or infinity is a missing sample. Integer output saturates. */
sottovoce_status sottovoce_process(sottovoce_denoiser* denoiser, const float* body,
                                   const float* air, float* out, size_t count);
sottovoce_status sottovoce_process_int16(sottovoce_denoiser* denoiser, const int16_t* body,
                                         const int16_t* air, int16_t* out, size_t count);

/* Ends a recording: writes its last sottovoce_latency() samples. What was learned is kept. */
sottovoce_status sottovoce_flush(sottovoce_denoiser* denoiser, float* out);
sottovoce_status sottovoce_flush_int16(sottovoce_denoiser* denoiser, int16_t* out);

/* Forgets the audio and all that was learned. The three settings below are kept. */
sottovoce_status sottovoce_reset(sottovoce_denoiser* denoiser);

/* While frozen, it denoises with what it has learned and learns no more. */
sottovoce_status sottovoce_set_frozen(sottovoce_denoiser* denoiser, int frozen);

/* Lowers the noise by at most `decibels`: 0 changes nothing, and INFINITY is the default. */
sottovoce_status sottovoce_set_max_attenuation(sottovoce_denoiser* denoiser, float decibels);

/* Fades to the untouched body channel, at the same latency, or back. Learning goes on. */
sottovoce_status sottovoce_set_bypass(sottovoce_denoiser* denoiser, int bypass);

/* The probability that the wearer is speaking, from 0 to 1. */
float sottovoce_voice(const sottovoce_denoiser* denoiser);

/* The decibels by which the last tenth of a second was lowered. */
float sottovoce_attenuation(const sottovoce_denoiser* denoiser);

/* Keeps what was learned across a power cycle. The saved bytes carry a checksum, and fit any
 * denoiser with the same rate, preset and sensors. Restoring begins a new recording. */
size_t sottovoce_saved_size(const sottovoce_denoiser* denoiser);
sottovoce_status sottovoce_save(const sottovoce_denoiser* denoiser, void* saved, size_t size);
sottovoce_status sottovoce_restore(sottovoce_denoiser* denoiser, const void* saved, size_t size);

/* ---- Other sensors and buffers ---- */

/* All zeros mean one body microphone and one air microphone, at one rate and in step. */
typedef struct sottovoce_sensors {
  int32_t references; /* air microphones, and signals that are sent to an earpiece */
  uint32_t voiceless; /* set bit n if reference n holds none of the wearer's voice */
  int32_t axes;       /* of the body sensor */
  int32_t body_rate; /* in Hz, from 1000 to config.rate, which is that of the rest and the output */
  int32_t air_delay; /* the samples by which the references lag the body; negative if they lead */
} sottovoce_sensors;

/* As sottovoce_size and sottovoce_init. `sensors` may be NULL. */
sottovoce_status sottovoce_size_for(const sottovoce_config* config,
                                    const sottovoce_sensors* sensors, size_t* size);
sottovoce_status sottovoce_init_for(const sottovoce_config* config,
                                    const sottovoce_sensors* sensors, void* memory, size_t size,
                                    sottovoce_denoiser** denoiser);

enum sottovoce_format {
  SOTTOVOCE_FLOAT = 0,
  SOTTOVOCE_INT16 = 1,
  SOTTOVOCE_INT32 = 2 /* also 24 bits at the top of 32, as I2S delivers them */
};

/* Interleaved frames. In each, the axes or the references follow one another. */
typedef struct sottovoce_input {
  const void* samples; /* the first that is wanted, in the first frame */
  int32_t format;      /* a sottovoce_format */
  int32_t stride;      /* the samples in a frame */
} sottovoce_input;

typedef struct sottovoce_output {
  void* samples;
  int32_t format;
  int32_t stride;
} sottovoce_output;

/* The body sensor's frames that go with the next `count` of the references. It is `count` unless
 * the sensor has its own rate. */
size_t sottovoce_body_frames(const sottovoce_denoiser* denoiser, size_t count);

/* As sottovoce_process and sottovoce_flush, which take frames that hold nothing else. `out` may be
 * one of the channels of `air`, or of a `body` at the same rate. */
sottovoce_status sottovoce_process_frames(sottovoce_denoiser* denoiser, sottovoce_input body,
                                          sottovoce_input air, sottovoce_output out, size_t count);
sottovoce_status sottovoce_flush_frames(sottovoce_denoiser* denoiser, sottovoce_output out);

/* ---- A natural voice, live ---- */

/* An enhancer gives the wearer's voice as the air microphone would hear it in quiet. The functions
 * above run it, with that channel in the body channel's place as the one that is delayed, bypassed
 * or passed through. It takes one reference, which holds the voice. `sensors` may be NULL. */
typedef sottovoce_denoiser sottovoce_enhancer;

sottovoce_status sottovoce_enhancer_size(const sottovoce_config* config,
                                         const sottovoce_sensors* sensors, size_t* size);
sottovoce_status sottovoce_enhancer_init(const sottovoce_config* config,
                                         const sottovoce_sensors* sensors, void* memory,
                                         size_t size, sottovoce_enhancer** enhancer);

/* ---- Whole recordings ---- */

/* Channels that are in step, with `count` samples each: at most a minute. Noise changes, so a long
 * recording is best given in overlapping blocks of about 12 s. Zero whatever is not used. */
typedef struct sottovoce_recording {
  int32_t rate;
  size_t count;
  const float* body;
  const float* air[SOTTOVOCE_MAX_REFERENCES]; /* the references, and then NULL */
  uint32_t voiceless; /* set bit n if air[n] holds none of the wearer's voice */
  const void* model;  /* the bytes of a speech model's file, or NULL */
  size_t model_size;
} sottovoce_recording;

/* Sets `*size` to the bytes of working memory that sottovoce_denoise needs. */
sottovoce_status sottovoce_denoise_size(const sottovoce_recording* recording, size_t* size);

/* Writes `count` samples of the speech in the body channel to `out`, which may be `body`. Unless
 * `voice` is NULL, it gets the probability that the wearer is speaking at each. */
sottovoce_status sottovoce_denoise(const sottovoce_recording* recording, void* memory, size_t size,
                                   float* out, float* voice);

/* The same for the wearer's voice as `air[0]` would hear it in quiet. `out` must not be `air[0]`,
 * and `air[0]` must not be voiceless. */
sottovoce_status sottovoce_enhance_size(const sottovoce_recording* recording, size_t* size);
sottovoce_status sottovoce_enhance(const sottovoce_recording* recording, void* memory, size_t size,
                                   float* out, float* voice);

#ifdef __cplusplus
}
#endif

#endif /* SOTTOVOCE_H */
