// Finds, in a state of format 1, all that today's denoiser still learns. That format's other
// arrays belonged to stages that the wearer model replaced.
#pragma once

#include "sottovoce/core/bytes.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

class FirstFormat {
 public:
  /// Its fingerprint had the number of speech templates above these bits, which are as they were.
  static constexpr unsigned kSharedBits = 21;

  FirstFormat(const Layout& layout, std::uint32_t fingerprint, const std::byte* payload)
      : payload_(payload),
        fine_(layout.bins),
        coarse_(layout.bins / layout.coarseness()),
        filter_(layout.partitions * coarse_) {
    const auto rank = static_cast<Index>(fingerprint >> kSharedBits);
    const bool learned_templates = (fingerprint & 3U) != SOTTOVOCE_SMALL;
    templates_ = learned_templates ? (rank > 0 ? rank : 12) + 1 : 0;
  }

  std::size_t size() const { return sizeof(float) * static_cast<std::size_t>(residue() + fine_); }

  bool has_started() const { return read_word(payload_) != 0; }
  float body_unit() const { return at(kScalars); }
  float air_unit() const { return at(2 * kScalars); }

  /// Ratios of the noise's power, on the fine bins.
  float body_over_air(Index bin) const { return at(6 * kScalars + 16 * fine_ + bin); }
  float residual_over_air(Index bin) const { return 1 / at(residue() + bin); }

  /// The canceller's partitions, which did not look ahead.
  float filter_re(Index partition, Index bin) const { return filter(0, partition, bin); }
  float filter_im(Index partition, Index bin) const { return filter(1, partition, bin); }
  float uncertainty(Index partition, Index bin) const { return filter(2, partition, bin); }

 private:
  static constexpr Index kScalars = 16;  // the floats that each stage kept for its scalars

  float at(Index index) const { return read_float(payload_ + sizeof(float) * index); }
  Index canceller() const { return 7 * kScalars + 18 * fine_; }
  Index residue() const {
    return canceller() + 3 * filter_ + 2 * kScalars + (templates_ + 2) * fine_;
  }
  float filter(Index part, Index partition, Index bin) const {
    return at(canceller() + part * filter_ + partition * coarse_ + bin);
  }

  const std::byte* payload_;
  Index fine_, coarse_, filter_, templates_;
};

}  // namespace sottovoce::stream
