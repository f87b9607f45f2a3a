// Fits the canceller and IS-NTF in turn, each under what the other has found.
#pragma once

#include "sottovoce/denoise/model_reader.hpp"
#include "sottovoce/denoise/offline/filters.hpp"
#include "sottovoce/denoise/offline/variances.hpp"

namespace sottovoce::offline {

class Joint {
 public:
  /// The arena's memory must be zeroed.
  Joint(const Channels& channels, const SpeechTemplates& trained, Arena& arena)
      : channels_(channels),
        trained_(trained),
        steering_(channels.grid, arena),
        filters_(channels, steering_, arena),
        variances_(channels.grid.frames, channels.grid.bands(), trained.rank, arena) {}
  Joint(const Joint&) = delete;
  Joint& operator=(const Joint&) = delete;

  /// For the caller to fill in before the fit.
  Steering& steering() { return steering_; }

  void fit(float bin_hz) {
    in_bands(channels_.grid, [&](Index band, Range bins) {
      const float width = static_cast<float>(bins.size) * bin_hz;
      const float hz = static_cast<float>(bins.first) * bin_hz + (width - bin_hz) / 2;
      for (Index k = 0; k < trained_.rank; ++k) {
        variances_.trained()(k, band) = trained_.resampled(k, hz, width);
      }
    });
    filters_.begin();
    block_voice();
    variances_.set_residual([&](auto power) { filters_.residual_power(power); });
    for (const Reach reach : kFirstFits) cancel(variances_.smoothed_residual(), reach);
    variances_.begin();
    variances_.iterate(kIterations);
    for (const Reach reach : kRounds) {
      filters_.fit_leak(variances_.speech_share(), variances_.air_noise());
      block_voice();
      cancel(variances_.variance(), reach);
      variances_.iterate(kIterations);
    }
    wiener_gain_ = variances_.speech_share();
    wiener_gain_.array() = wiener_gain_.array().max(kLeastGain);
    wiener_gain_.cols_in({0, kRumbleBands}).array() = 1;
    filters_.finish(wiener_gain_);
  }

  /// The canceller's residual, times the `wiener_gain`.
  const Spectrogram& speech() const { return filters_.residual(); }
  Powers wiener_gain() const { return wiener_gain_; }

 private:
  /// How many frames the taps reach either way, in their own bin and in its neighbours.
  struct Reach {
    Index same, neighbours;
  };

  // The filter grows as the variances settle, since its cost is the square of its length.
  static constexpr Reach kFirstFits[] = {{2, 0}, {2, 0}};
  static constexpr Reach kRounds[] = {{4, 0}, {kMaxLag, 0}, {kMaxLag, 3}};
  static constexpr Index kIterations = 4;  ///< updates of the variances in each round
  static constexpr Index kSweeps = 8;      ///< passes over the taps in each refit
  /// Deeper holes in a Wiener gain take weak speech with them, and leave the rest ringing.
  static constexpr float kLeastGain = 0.2F;
  /// These hold the body's own rumble, of which the air channel knows nothing.
  static constexpr Index kRumbleBands = 5;

  void block_voice() {
    variances_.set_reference([&](auto power) { filters_.block_voice(power); });
  }

  void cancel(Powers variance, Reach reach) {
    // A tap needs many frames to be worth fitting.
    const Index frames = channels_.grid.frames, references = channels_.references;
    const Index same = std::clamp<Index>(frames / 25, 1, reach.same);
    const Index neighbours = std::min(frames / 80, reach.neighbours);
    // Higher strips hold less of a body microphone's power, and get fewer of the taps.
    const auto span_of = [=](Index strip) -> multitap::Span {
      if (strip < 16) return {same, neighbours, references};
      return {strip < 32 ? std::min<Index>(same, 3) : 0, 0, references};
    };
    // References that hear the same noise are alike, which slows the sweeps.
    const Index sweeps = kSweeps * references * references;
    variances_.set_residual([&](auto power) { filters_.cancel(variance, span_of, sweeps, power); });
  }

  const Channels& channels_;
  const SpeechTemplates& trained_;
  Steering steering_;
  Filters filters_;
  Variances variances_;
  MatrixView<float> wiener_gain_;
};

}  // namespace sottovoce::offline
