// The 64 bands in which the wearer model works, and what it is shown of one frame.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "sottovoce/core/arena.hpp"

namespace sottovoce::wearer {

inline constexpr int kBands = 64;
inline constexpr float kNarrowestHz = 31.25F;

/// One value for each band.
using Row = Eigen::Array<float, kBands, 1>;

/// A band's lower edge, in units of `kNarrowestHz`. Bands resolve a voice's harmonics up to 1 kHz,
/// and widen at 1, 2 and 4 kHz. The last ends at 8 kHz.
constexpr int band_edge(int band) {
  if (band <= 32) return band;
  if (band <= 48) return 32 + 2 * (band - 32);
  return band <= 56 ? 64 + 8 * (band - 48) : 128 + 16 * (band - 56);
}

/// The sum over all frequencies, given each band's mean.
inline float total_power(const Row& means) {
  float sum = 0;
  for (int band = 0; band < kBands; ++band) {
    sum += means[band] * static_cast<float>(band_edge(band + 1) - band_edge(band));
  }
  return sum;
}

/// The bands from 100 Hz to 2 kHz, which every body sensor hears.
inline auto shared_band(const Row& row) { return row.segment<45>(3); }

/// The channel whose voice is wanted.
enum class Primary : bool { kBody, kAir };

/// Means over each band, with y the body channel, a the air channel, p the primary one, and c what
/// linear filters make of the voice in p. Without such filters, c is p and the hints are zero.
struct Observation {
  Row body;      ///< |y|²
  Row air;       ///< |a|²
  Row cross_re;  ///< y conj(a)
  Row cross_im;
  Row estimate;  ///< |c|²
  Row overlap;   ///< the real part of c conj(p)
  Row hints[2];  ///< whatever else the caller knows, scaled to about 1
};

/// Moves values between the bins of a transform and the bands. Bands beyond its bins are empty.
class Bands {
 public:
  Bands(Index bins, float bin_hz) {
    for (int band = 0; band <= kBands; ++band) {
      const float edge = static_cast<float>(band_edge(band)) * kNarrowestHz / bin_hz;
      const Index least = band == 0 ? 0 : edges_[band - 1] + 1;
      edges_[band] = static_cast<std::int16_t>(
          std::min(std::max(static_cast<Index>(std::lround(edge)), least), bins));
    }
    for (int band = 0; band < kBands; ++band) filled_ += bins_of(band).size > 0 ? 1 : 0;
  }

  Range bins_of(int band) const { return {edges_[band], edges_[band + 1] - edges_[band]}; }

  /// The band that holds `bin`, or else the last that has bins.
  int band_of(Index bin) const {
    int band = 0;
    while (band + 1 < filled_ && edges_[band + 1] <= bin) ++band;
    return band;
  }

  /// Fills in `seen` as it is with no filters and the body channel as the primary one.
  void observe(const Spectrum& body, const Spectrum& air, Observation& seen) const {
    const auto terms = [&](Index k) -> std::array<float, 4> {
      const float yr = body.re[k], yi = body.im[k], ar = air.re[k], ai = air.im[k];
      return {yr * yr + yi * yi, ar * ar + ai * ai, yr * ar + yi * ai, yi * ar - yr * ai};
    };
    pool<4>(terms, {&seen.body, &seen.air, &seen.cross_re, &seen.cross_im});
    seen.estimate = seen.overlap = seen.body;
    for (Row& hint : seen.hints) hint.setZero();
  }

  void observe_estimate(const Spectrum& estimate, const Spectrum& primary,
                        Observation& seen) const {
    const auto terms = [&](Index k) -> std::array<float, 2> {
      const float re = estimate.re[k], im = estimate.im[k];
      return {re * re + im * im, re * primary.re[k] + im * primary.im[k]};
    };
    pool<2>(terms, {&seen.estimate, &seen.overlap});
  }

  /// Sets each of `rows` to the means of one element of the array that `values(bin)` returns.
  template <std::size_t Count, class Values>
  void pool(const Values& values, const std::array<Row*, Count>& rows) const {
    for (int band = 0; band < kBands; ++band) {
      const Range bins = bins_of(band);
      std::array<float, Count> sums{};
      for (Index bin = bins.first; bin < bins.end(); ++bin) {
        const std::array<float, Count> terms = values(bin);
        SOTTOVOCE_UNROLL
        for (std::size_t i = 0; i < Count; ++i) sums[i] += terms[i];
      }
      const float scale = 1 / static_cast<float>(std::max<Index>(bins.size, 1));
      SOTTOVOCE_UNROLL
      for (std::size_t i = 0; i < Count; ++i) (*rows[i])[band] = scale * sums[i];
    }
  }

  /// Gives each of `count` bins its band's value. Bins above the bands follow the top few.
  void spread(const Row& row, float* bins, Index count) const {
    for (int band = 0; band < filled_; ++band) {
      std::fill(bins + edges_[band], bins + edges_[band + 1], row[band]);
    }
    std::fill(bins + edges_[kBands], bins + count, top(row));
  }

  /// The mean of the highest bands that have bins.
  float top(const Row& row) const { return row.segment<kTop>(filled_ - kTop).mean(); }

 private:
  static constexpr int kTop = 4;

  std::array<std::int16_t, kBands + 1> edges_{};
  int filled_ = 0;
};

}  // namespace sottovoce::wearer
