// What each status means, for C and for Python.
#pragma once

#include "sottovoce.h"

namespace sottovoce {

constexpr const char* describe(sottovoce_status status) {
  switch (status) {
    case SOTTOVOCE_OK:
      return "Success.";
    case SOTTOVOCE_IDENTICAL_CHANNELS:
      return "The body and air channels are identical, so the sound is passing through unchanged. "
             "Check that the input has two microphones and is not one copied to both channels.";
    case SOTTOVOCE_DEAD_AIR:
      return "The air channel is silent or nearly so. Check its microphone.";
    case SOTTOVOCE_UNRELATED_CHANNELS:
      return "The channels have no sound in common. If there is noise to remove, check that they "
             "are of one recording, at the right rates, and in step.";
    case SOTTOVOCE_LINE_UP_TONE:
      return "Both channels hold a line-up tone.";
    case SOTTOVOCE_TOO_SHORT:
      return "There is under a quarter of a second of sound, which is too little to learn from.";
    case SOTTOVOCE_DEAD_BODY:
      return "The body channel is silent, so the wearer cannot be told from others. Check its "
             "sensor.";
    case SOTTOVOCE_KNOCK:
      return "The air microphone was knocked.";
    case SOTTOVOCE_BAD_SAMPLE:
      return "A sample is NaN or infinite.";
    case SOTTOVOCE_TOO_LONG:
      return "One call takes at most a minute. Give a long recording in overlapping blocks.";
    case SOTTOVOCE_BAD_ARGUMENT:
      return "A pointer is null, a preset or format is unknown, or the attenuation is not zero or "
             "more.";
    case SOTTOVOCE_BAD_SENSORS:
      return "There may be up to 4 references and 3 axes, a body rate from 1000 Hz to the stream's "
             "own, and a delay of up to a second. The frames must hold every channel. "
             "An enhancer takes one reference, which holds the voice.";
    case SOTTOVOCE_BAD_RATE:
      return "The sample rate must be from 4000 to 384000 Hz.";
    case SOTTOVOCE_TOO_SMALL:
      return "The memory is too small. Ask sottovoce_size or sottovoce_saved_size how much to "
             "give.";
    case SOTTOVOCE_BAD_MODEL:
      return "The model is truncated, corrupt or not a speech model. Export it again.";
    case SOTTOVOCE_NEWER_MODEL:
      return "The model's format is newer than this library. Upgrade sottovoce.";
    case SOTTOVOCE_BAD_STATE:
      return "The saved state is truncated or corrupt. Go on without it.";
    case SOTTOVOCE_FOREIGN_STATE:
      return "The state was saved with another rate, preset, set of sensors or release. Go on "
             "without it.";
  }
  return "Unknown status.";
}

}  // namespace sottovoce
