// Finds the speech templates in the bytes of a model file, which docs/formats.md describes.
// It trusts nothing in the bytes and copies nothing.
#pragma once

#include <limits>

#include "sottovoce.h"
#include "sottovoce/core/bytes.hpp"
#include "sottovoce/core/vector.hpp"

namespace sottovoce {

inline constexpr int kMinRate = 4000;
inline constexpr int kMaxRate = 384000;

/// Power spectra of clean speech.
struct SpeechTemplates {
  const std::byte* values = nullptr;  ///< none without a model
  Index rank = 0;
  Index bins = 0;
  float bin_hz = 0;

  float at(Index k, Index bin) const { return read_float(values + 4 * (k * bins + bin)); }

  /// The mean under a triangle one bin wide, of the coarser grid. The last bin's level is held.
  float resampled(Index k, float hz, float width_hz) const {
    const float last = static_cast<float>(bins - 1);
    const float centre = std::min(hz / bin_hz, last);
    const float reach = std::max(width_hz / bin_hz, 1.0F);
    const Index end = std::min(static_cast<Index>(std::min(centre + reach, last)) + 1, bins);
    float mean = 0;
    float weights = 0;
    for (auto bin = static_cast<Index>(std::max(centre - reach, 0.0F)); bin < end; ++bin) {
      const float weight = 1 - std::abs(static_cast<float>(bin) - centre) / reach;
      if (weight <= 0) continue;
      weights += weight;
      mean += weight / weights * (at(k, bin) - mean);
    }
    return mean;
  }

  bool valid() const {
    for (Index i = 0; i < rank * bins; ++i) {
      if (!(at(0, i) >= 0 && at(0, i) <= std::numeric_limits<float>::max())) return false;
    }
    return true;
  }
};

struct SpeechModel {
  SpeechTemplates templates;
  SpeechTemplates compact;  ///< fewer and smoother, or the same if the file has no others
};

inline sottovoce_status read_model(const std::byte* file, std::size_t size, SpeechModel& model) {
  constexpr std::size_t kHeader = 32, kName = 24, kArrayHeader = kName + 8, kChecksum = 4;
  constexpr std::uint32_t kVersion = 1, kSpeech = 1, kMaxRank = 1024;
  constexpr char kTemplates[kName] = "templates", kCompact[kName] = "compact";

  if (size < kHeader + kChecksum || std::memcmp(file, "SOTTOVOC", 8) != 0) {
    return SOTTOVOCE_BAD_MODEL;
  }
  const std::uint32_t version = read_word(file + 8), kind = read_word(file + 12);
  const std::uint32_t rate = read_word(file + 16), window = read_word(file + 20);
  if (version > kVersion) return SOTTOVOCE_NEWER_MODEL;
  const std::size_t end = size - kChecksum;
  SpeechModel found;
  if (read_word(file + end) != checksum(file, end) || version == 0 || kind != kSpeech ||
      rate < kMinRate || rate > kMaxRate || window < 2) {
    return SOTTOVOCE_BAD_MODEL;
  }
  const float bin_hz = static_cast<float>(rate) / static_cast<float>(window);

  std::size_t offset = kHeader;
  for (std::uint32_t arrays = read_word(file + 28); arrays > 0; --arrays) {
    if (end - offset < kArrayHeader) return SOTTOVOCE_BAD_MODEL;
    const std::byte* const name = file + offset;
    const std::uint32_t rows = read_word(name + kName), columns = read_word(name + kName + 4);
    offset += kArrayHeader;
    if (std::uint64_t{rows} * columns > (end - offset) / 4) return SOTTOVOCE_BAD_MODEL;
    const bool compact = std::memcmp(name, kCompact, kName) == 0;
    if (compact || std::memcmp(name, kTemplates, kName) == 0) {
      if (rows < 1 || rows > kMaxRank || columns != window / 2 + 1) return SOTTOVOCE_BAD_MODEL;
      (compact ? found.compact : found.templates) = {file + offset, static_cast<Index>(rows),
                                                     static_cast<Index>(columns), bin_hz};
    }
    offset += std::size_t{4} * rows * columns;
  }
  if (offset != end || found.templates.rank == 0 || !found.templates.valid() ||
      !found.compact.valid()) {
    return SOTTOVOCE_BAD_MODEL;
  }
  if (found.compact.rank == 0) found.compact = found.templates;
  model = found;
  return SOTTOVOCE_OK;
}

}  // namespace sottovoce
