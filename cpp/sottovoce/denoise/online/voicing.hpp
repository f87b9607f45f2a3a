// Notices a voice that stands as far above the noise in the air channel as in the body channel, and
// so leaves the ratio of their levels alone. Two things still show it: the body channel's loud
// frames have a pitch, unlike a murmur or a crowd, and the air channel rises and falls with them.
#pragma once

#include <cmath>

#include "sottovoce/core/fft.hpp"
#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

/// The highest autocorrelation at the period of any voice. It overwrites `spectrum`.
inline float periodicity(const Layout& layout, const Array& body, const Fft& fft,
                         Spectrum& spectrum) {
  constexpr Index kLowestHz = 80;
  constexpr Index kHighestHz = 400;
  const Index length = layout.window * 4 / 5;  // The rest keeps long lags from wrapping around.
  Array signal = fft.signal();
  signal.setZero().head(length) = body.tail(length);
  fft.forward(spectrum);
  spectrum.re = spectrum.power();
  spectrum.re.head<2>().setZero();  // Rumble resembles itself at every lag.
  spectrum.im.setZero();
  fft.inverse(spectrum);
  // Each lag is measured against the energy of the two stretches that it compares.
  const auto recent = body.tail(length);
  const Index shortest = layout.rate / kHighestHz;
  float early = recent.head(length - shortest).square().sum();
  float late = recent.tail(length - shortest).square().sum();
  float highest = 0;
  for (Index lag = shortest; lag < layout.rate / kLowestHz; ++lag) {
    highest = std::max(highest, 2 * signal[lag] / (early + late + kPowerFloor));
    early -= recent[length - 1 - lag] * recent[length - 1 - lag];
    late -= recent[lag] * recent[lag];
  }
  return highest;
}

class Voicing {
 public:
  Voicing(const Layout& layout, Memory& memory)
      : layout_(layout), state_(memory.learned.take<State>()) {}

  /// Takes in the body channel's `history` and both channels' powers. It overwrites `scratch`.
  void observe(const Array& history, const Array& body, const Array& air, const Fft& fft,
               Spectrum& scratch) {
    State& state = *state_;
    state.waited += layout_.hop_seconds();
    if (state.waited < kIntervalSeconds) return;
    const float step = state.waited / kMemorySeconds;
    state.waited = 0;

    const auto over_usual = [rate = state.levels.next(step)](float now, float& usual) {
      usual += rate * (now - usual);
      return now - usual;
    };
    const float air_rise = over_usual(level(air), state.air_usual);
    // A frame counts by how far it stands out, so a hum's pitch does not.
    const float rise = std::clamp(over_usual(level(body), state.body_usual), -kFurthest, kFurthest);
    const float loud = rise > 0 ? rise * rise : 0;
    const float quiet = rise * rise - loud;
    // The pitch costs two transforms, which are not spent on frames that would hardly count.
    const bool counts = loud > state.air_when_loud.weights;
    const float pitch = counts ? periodicity(layout_, history, fft, scratch) : 0;
    // A frame that is plainly aloud must soon outweigh any murmur before it.
    const bool news = pitch > kPlainPitch && air_rise > kPlainRise && belief() < kConvinced;
    const float haste = news ? kHaste : step;
    state.pitch.add(pitch, counts ? loud : 0, haste);
    state.air_when_loud.add(air_rise, loud, haste);
    state.air_when_quiet.add(air_rise, quiet, step);
  }

  /// From 0 to 1: how sure it is that a voice has lately dominated both channels.
  float belief() const {
    const float pitch = state_->pitch.mean();
    const float lift = state_->air_when_loud.mean() - state_->air_when_quiet.mean();
    return 1 / (1 + std::exp(kPitchSlope * (kLeastPitch - pitch)) +
                std::exp(kEvidenceSlope * (kEvidence - lift - kPitchWorth * pitch)));
  }

 private:
  // Levels are natural logarithms of power, so 1 is 4.3 dB.
  static constexpr int kBands = 6;
  static constexpr float kBandHz = 125.0F;
  static constexpr float kIntervalSeconds = 0.015F;
  static constexpr float kMemorySeconds = 2.0F;
  static constexpr float kFurthest = 5.0F;  // or one knock would decide
  static constexpr float kSteady = 0.001F;  // Less weight than this is no evidence.
  static constexpr float kLeastPitch = 0.69F;
  static constexpr float kPitchSlope = 30.0F;
  static constexpr float kPitchWorth = 6.0F;  // The clearer the pitch, the less lift is needed.
  static constexpr float kEvidence = 6.3F;
  static constexpr float kEvidenceSlope = 8.0F;
  static constexpr float kPlainPitch = 0.88F;
  static constexpr float kPlainRise = 2.2F;
  static constexpr float kConvinced = 0.95F;
  static constexpr float kHaste = 0.3F;

  struct Weighted {
    float sum, weights;

    void add(float value, float weight, float step) {
      sum += step * (weight * value - sum);
      weights += step * (weight - weights);
    }
    float mean() const { return sum / (weights + kSteady); }
  };
  struct State {
    Forgetting levels;
    float waited, body_usual, air_usual;
    Weighted pitch, air_when_loud, air_when_quiet;
  };

  /// The mean level from 125 to 875 Hz, where both microphones hear a voice well.
  float level(const Array& power) const {
    float sum = 0;
    for (int band = 1; band <= kBands; ++band) {
      const float middle = (static_cast<float>(band) + 0.5F) * kBandHz;
      sum += std::log(power[static_cast<Index>(middle / layout_.bin_hz())]);
    }
    return sum / kBands;
  }

  const Layout& layout_;
  State* state_;
};

}  // namespace sottovoce::stream
