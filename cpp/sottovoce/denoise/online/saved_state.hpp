// A stream's memory as bytes: four words (magic, version, fingerprint, size), the memory, and a
// checksum of all that. The memory is in the processor's own byte order.
#pragma once

#include "sottovoce/denoise/online/denoiser.hpp"
#include "sottovoce/denoise/online/stream.hpp"

namespace sottovoce::stream {

class SavedState {
 public:
  /// `kEverything` continues a recording exactly, and is for bytes that never left trusted hands.
  enum Extent : bool { kLearned, kEverything };

  static std::size_t size(const Stream& stream, Extent extent) {
    return kHeader + payload_size(stream, extent) + kChecksum;
  }

  static void save(const Stream& stream, Extent extent, std::byte* out) {
    const std::size_t payload = payload_size(stream, extent);
    write_word(out, kMagic);
    write_word(out + 4, kVersion);
    write_word(out + 8, stream.fingerprint());
    write_word(out + 12, static_cast<std::uint32_t>(payload));
    std::memcpy(out + kHeader, stream.memory().learned.data(), payload);
    write_word(out + kHeader + payload, checksum(out, kHeader + payload));
  }

  /// Bytes after the state are ignored, since flash is read in pages.
  static sottovoce_status restore(Stream& stream, Extent extent, const std::byte* saved,
                                  std::size_t size) {
    if (size < kHeader + kChecksum || read_word(saved) != kMagic) return SOTTOVOCE_BAD_STATE;
    const std::size_t payload = read_word(saved + 12);
    if (payload > size - kHeader - kChecksum ||
        read_word(saved + kHeader + payload) != checksum(saved, kHeader + payload)) {
      return SOTTOVOCE_BAD_STATE;
    }
    if (read_word(saved + 4) == 1) {
      return migrate(stream, read_word(saved + 8), saved + kHeader, payload);
    }
    if (read_word(saved + 4) != kVersion || read_word(saved + 8) != stream.fingerprint() ||
        payload != payload_size(stream, extent)) {
      return SOTTOVOCE_FOREIGN_STATE;
    }
    stream.begin_recording();
    std::memcpy(stream.memory().learned.data(), saved + kHeader, payload);
    return SOTTOVOCE_OK;
  }

 private:
  static constexpr std::uint32_t kMagic = 0x54535653;  // "SVST"
  static constexpr std::uint32_t kVersion = 2;
  static constexpr std::size_t kHeader = 16;
  static constexpr std::size_t kChecksum = 4;

  /// Only what was learned is taken, whatever the extent.
  static sottovoce_status migrate(Stream& stream, std::uint32_t fingerprint,
                                  const std::byte* payload, std::size_t size) {
    const FirstFormat old(stream.layout(), fingerprint, payload);
    // Equality leaves only a denoiser with one body microphone and one air microphone.
    if (fingerprint % (1U << FirstFormat::kSharedBits) != stream.fingerprint() ||
        size < old.size()) {
      return SOTTOVOCE_FOREIGN_STATE;
    }
    stream.reset();
    stream.stage<Denoiser>().adopt(old);
    return SOTTOVOCE_OK;
  }

  /// The three parts follow one another in memory.
  static std::size_t payload_size(const Stream& stream, Extent extent) {
    const Memory& memory = stream.memory();
    return memory.learned.size() +
           (extent == kLearned ? 0 : memory.heard.size() + memory.queued.size());
  }
};

}  // namespace sottovoce::stream
