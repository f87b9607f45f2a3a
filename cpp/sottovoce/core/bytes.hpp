// Little-endian words at any alignment, and the checksum of model files and saved states.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sottovoce {

inline std::uint32_t read_word(const std::byte* from) {
  std::uint32_t word = 0;
  for (unsigned i = 0; i < 4; ++i) word |= std::to_integer<std::uint32_t>(from[i]) << (8 * i);
  return word;
}

inline void write_word(std::byte* to, std::uint32_t word) {
  for (unsigned i = 0; i < 4; ++i) to[i] = static_cast<std::byte>(word >> (8 * i));
}

inline float read_float(const std::byte* from) {
  const std::uint32_t word = read_word(from);
  float value = 0;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

namespace detail {

struct CrcTable {
  std::uint32_t of[256] = {};

  constexpr CrcTable() {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      of[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) of[byte] = (of[byte] >> 1U) ^ (of[byte] & 1U) * 0xEDB88320;
    }
  }
};
inline constexpr CrcTable kCrcTable;

}  // namespace detail

/// zlib's CRC-32.
inline std::uint32_t checksum(const std::byte* data, std::size_t size) {
  std::uint32_t crc = ~std::uint32_t{0};
  for (std::size_t i = 0; i < size; ++i) {
    crc =
        (crc >> 8U) ^ detail::kCrcTable.of[(crc ^ std::to_integer<std::uint32_t>(data[i])) & 0xFFU];
  }
  return ~crc;
}

}  // namespace sottovoce
