// Finds the speech templates in the bytes of a model file, which docs/formats.md describes.
// It trusts nothing in the bytes and copies nothing.
#pragma once

#include <limits>

#include "sottovoce/core/bytes.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

struct SpeechModel {
  const std::byte* templates = nullptr;  ///< none without a model
  Index rank = 0;
  Index bins = 0;
  float bin_hz = 0;

  float at(Index k, Index bin) const { return read_float(templates + 4 * (k * bins + bin)); }
};

inline sottovoce_status read_model(const std::byte* file, std::size_t size, SpeechModel& model) {
  constexpr std::size_t kHeader = 32, kName = 24, kArrayHeader = kName + 8, kChecksum = 4;
  constexpr std::uint32_t kVersion = 1, kSpeech = 1, kMaxRank = 1024;
  constexpr char kTemplates[kName] = "templates";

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
  found.bin_hz = static_cast<float>(rate) / static_cast<float>(window);

  std::size_t offset = kHeader;
  for (std::uint32_t arrays = read_word(file + 28); arrays > 0; --arrays) {
    if (end - offset < kArrayHeader) return SOTTOVOCE_BAD_MODEL;
    const std::byte* const name = file + offset;
    const std::uint32_t rows = read_word(name + kName), columns = read_word(name + kName + 4);
    offset += kArrayHeader;
    if (std::uint64_t{rows} * columns > (end - offset) / 4) return SOTTOVOCE_BAD_MODEL;
    if (std::memcmp(name, kTemplates, kName) == 0) {
      if (rows < 1 || rows > kMaxRank || columns != window / 2 + 1) return SOTTOVOCE_BAD_MODEL;
      found.templates = file + offset;
      found.rank = static_cast<Index>(rows);
      found.bins = static_cast<Index>(columns);
    }
    offset += std::size_t{4} * rows * columns;
  }
  if (offset != end || found.templates == nullptr) return SOTTOVOCE_BAD_MODEL;
  for (Index i = 0; i < found.rank * found.bins; ++i) {
    const float power = found.at(0, i);
    if (!(power >= 0 && power <= std::numeric_limits<float>::max())) return SOTTOVOCE_BAD_MODEL;
  }
  model = found;
  return SOTTOVOCE_OK;
}

}  // namespace sottovoce::stream
