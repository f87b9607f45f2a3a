// Carries the wearer model's verdicts to the solver's finer bands, and the solver's gain back.
#pragma once

#include "sottovoce/denoise/offline/spectrogram.hpp"
#include "sottovoce/wearer/network.hpp"

namespace sottovoce::offline {

/// (frame, band)
using Powers = MatrixView<const float>;

/// Calls `visit(band, bins)` on each of the solver's bands.
template <class Visit>
void in_bands(Grid grid, const Visit& visit) {
  for (Index bin = 0, band = 0; bin < grid.bins(); bin += band_width(bin / kStrip), ++band) {
    visit(band, Range{bin, band_width(bin / kStrip)});
  }
}

class Steering {
 public:
  Steering(Grid grid, Arena& arena)
      : grid_(grid),
        nearest_(arena.take<int>(grid.bands())),
        body_share_(arena.matrix(grid.frames, grid.bands())),
        air_share_(arena.matrix(grid.frames, grid.bands())),
        mask_(arena.matrix(grid.frames, grid.bands())) {}

  /// The voice's share of each channel's power.
  Powers body_share() const { return body_share_; }
  Powers air_share() const { return air_share_; }
  /// How much of the air channel may serve as a reference.
  Powers mask() const { return mask_; }

  void read(const wearer::Bands& bands, const wearer::Observation* seen,
            const wearer::Verdict* verdicts) {
    using wearer::Row;
    in_bands(grid_, [&](Index band, Range bins) {
      nearest_[band] = bands.band_of(bins.first + bins.size / 2);
    });
    const auto ratio = [&](Index t) -> Row {
      const auto &before = seen[std::max<Index>(t - 1, 0)], &now = seen[t];
      const auto& after = seen[std::min(t + 1, grid_.frames - 1)];
      return (before.body + now.body + after.body + 1e-20F) /
             (before.air + now.air + after.air + 1e-20F);
    };
    // The noise's power in the body channel over that in the air.
    Row coupling = Row::Zero(), weights = Row::Constant(1e-9F);
    for (Index t = 0; t < grid_.frames; ++t) {
      const Row noisy = (1 - verdicts[t].body_share).square();
      coupling += noisy * ratio(t).log(), weights += noisy;
    }
    coupling = (coupling / weights).exp();

    for (Index t = 0; t < grid_.frames; ++t) {
      const wearer::Verdict& verdict = verdicts[t];
      const Row mask = (kVoiceSlack * (1 - verdict.air_share)).min(1.0F) *
                       (kHeadroom * ratio(t) / coupling).min(1.0F);
      for (Index band = 0; band < mask_.cols; ++band) {
        body_share_(t, band) = verdict.body_share[nearest_[band]];
        air_share_(t, band) = verdict.air_share[nearest_[band]];
        mask_(t, band) = mask[nearest_[band]];
      }
    }
  }

  /// Gives the wearer model the solver's `gain` as its first hint, from -1 to 1.
  void hint(Powers gain, wearer::Observation* seen) const {
    wearer::Row count = wearer::Row::Zero();
    for (Index band = 0; band < gain.cols; ++band) count[nearest_[band]] += 1;
    for (Index t = 0; t < gain.rows; ++t) {
      wearer::Row& hint = seen[t].hints[0];
      for (Index band = 0; band < gain.cols; ++band) hint[nearest_[band]] += 2 * gain(t, band) - 1;
      hint /= count.max(1.0F);
    }
  }

 private:
  // A mask that moves spoils deep cancellation, so each of its two factors is 1 unless it must not
  // be.
  static constexpr float kVoiceSlack = 1.2F;
  /// Air that is this much louder than the body channel bears out is wind or a knock.
  static constexpr float kHeadroom = 8;

  Grid grid_;
  int* nearest_;  ///< for each of the solver's bands, the wearer model's
  MatrixView<float> body_share_;
  MatrixView<float> air_share_;
  MatrixView<float> mask_;
};

}  // namespace sottovoce::offline
