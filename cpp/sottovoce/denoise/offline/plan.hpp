// A caller's recording, checked.
#pragma once

#include "sottovoce/denoise/model_reader.hpp"
#include "sottovoce/denoise/offline/spectrogram.hpp"
#include "sottovoce/denoise/offline/transform.hpp"

namespace sottovoce::offline {

struct Plan {
  static constexpr std::size_t kLongestSeconds = 60;

  Index rate = 0;
  Signal body;
  /// The wearer model listens to the first, so those that may hold the voice come first.
  std::array<Signal, kMaxReferences> air;
  std::array<bool, kMaxReferences> voiceless{};
  Index references = 0;
  SpeechModel model;

  sottovoce_status read(const sottovoce_recording& given) {
    if (given.body == nullptr || given.air[0] == nullptr ||
        (given.model == nullptr && given.model_size != 0)) {
      return SOTTOVOCE_BAD_ARGUMENT;
    }
    if (given.rate < kMinRate || given.rate > kMaxRate) return SOTTOVOCE_BAD_RATE;
    if (given.count > kLongestSeconds * given.rate) return SOTTOVOCE_TOO_LONG;
    rate = given.rate;
    body.samples = given.body, body.count = static_cast<Index>(given.count);
    for (const bool wanted : {false, true}) {
      for (unsigned r = 0; r < kMaxReferences && given.air[r] != nullptr; ++r) {
        if (((given.voiceless >> r & 1U) != 0) != wanted) continue;
        voiceless[references] = wanted;
        air[references++].samples = given.air[r];
      }
    }
    if (given.model == nullptr) return SOTTOVOCE_OK;
    return read_model(static_cast<const std::byte*>(given.model), given.model_size, model);
  }

  /// Reads the samples, which finding the memory's size has no need of.
  sottovoce_status measure() {
    body = {body.samples, body.count};
    bool finite = body.finite;
    for (Index r = 0; r < references; ++r) {
      air[r] = {air[r].samples, body.count};
      finite = finite && air[r].finite;
    }
    return finite ? SOTTOVOCE_OK : SOTTOVOCE_BAD_SAMPLE;
  }
};

}  // namespace sottovoce::offline
