// A second opinion on a murmur's gains, from an online IS-NTF of what the canceller leaves:
//
//   |c|² ≈ h e + a R
//
// R is the air channel's power. The murmur is its long-term spectrum e times activations h, which
// are smooth across the bands and take one multiplicative step a hop. The wearer model's gains
// have most say in teaching e and a, so in the long run this removes much the same. But it follows
// a murmur's quick rises and falls, which come and go between verdicts.
#pragma once

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/wearer/network.hpp"

namespace sottovoce::stream {

/// Zeroed memory is a fresh one.
class Suppressor {
  using Row = wearer::Row;

 public:
  /// Takes in a verdict and the powers that it was given.
  EIGEN_DONT_INLINE void learn(const wearer::Verdict& verdict, const Row& power, const Row& air) {
    const Row model = modelled(), weight = (model + kLeastModelled * power).inverse();
    const Row own = activations_ * spectrum_ / model;
    const Row speech =
        power * (verdict.gain + kOwnSay * filled_ * murmuring() * (own - verdict.gain));
    filled_ += verdict_step(kMannerSeconds) * (1 - filled_);
    noise_sum_ += verdict_step(kNoiseSeconds) * (weight * (power - speech) - noise_sum_);
    air_sum_ += verdict_step(kNoiseSeconds) * (weight * air - air_sum_);
    noise_ = kNoiseWeight * noise_sum_ * (air / (air_sum_ + kPowerFloor));
    spectrum_ += verdict_step(kSpectrumSeconds) * (spread(speech) - spectrum_);

    const auto body = wearer::shared_band(verdict.body_share);
    const auto both = body * wearer::shared_band(verdict.air_share);
    in_body_ += verdict_step(kMannerSeconds) * (body.mean() - in_body_);
    in_both_ += verdict_step(kMannerSeconds) * (both.mean() - in_both_);
  }

  /// The verdict's gains, brought half-way to this model's in their odds if the wearer murmurs. A
  /// voice aloud has harmonics, for which the model is too smooth.
  EIGEN_DONT_INLINE Row gains(const wearer::Verdict& verdict, const Row& power) {
    activations_ += kOnset * power.sum() / (spectrum_.sum() + kPowerFloor);
    const Row weight = modelled().inverse(), share = spectrum_ * weight;
    activations_ =
        kSparsity * spread(activations_ * share * (power * weight)) / (spread(share) + kPowerFloor);

    const Row speech = (verdict.gain * activations_ * spectrum_).sqrt();
    const Row noise = ((1 - verdict.gain).max(0.0F) * noise_).sqrt();
    const Row joint = (speech + kPowerFloor * verdict.gain) / (speech + noise + kPowerFloor);
    return verdict.gain + murmuring() * (joint - verdict.gain);
  }

 private:
  static constexpr float kNoiseSeconds = 0.5F;
  static constexpr float kSpectrumSeconds = 2;
  static constexpr float kMannerSeconds = 1;
  static constexpr float kLeastModelled = 0.1F;  // so that one click cannot outweigh the rest
  static constexpr float kOnset = 0.03F;  // A multiplicative step could not rise from nothing.
  static constexpr float kSparsity = 0.75F;
  static constexpr float kOwnSay = 0.4F;       // in what it learns
  static constexpr float kNoiseWeight = 1.5F;  // The verdicts lean towards the voice.
  static constexpr float kMostInAir = 0.25F;   // of a murmur's cells

  /// From 0 to 1.
  float murmuring() const {
    const float aloud = in_both_ / (kMostInAir * in_body_ + kPowerFloor);
    return 1 / (1 + aloud * aloud * aloud * aloud);
  }

  Row modelled() const { return activations_ * spectrum_ + noise_ + kPowerFloor; }

  /// The mean of the nine bands around each.
  EIGEN_DONT_INLINE static Row spread(const Row& values) {
    constexpr int kBands = wearer::kBands;
    Eigen::Array<float, kBands + 8, 1> padded;
    padded.head<4>().setConstant(values[0]);
    padded.segment<kBands>(4) = values;
    padded.tail<4>().setConstant(values[kBands - 1]);
    const auto at = [&](int first) { return padded.segment<kBands + 6>(first); };
    const Eigen::Array<float, kBands + 6, 1> threes = at(0) + at(1) + at(2);
    return (threes.head<kBands>() + threes.segment<kBands>(3) + threes.tail<kBands>()) * (1.0F / 9);
  }

  Row activations_, spectrum_;
  Row noise_, noise_sum_, air_sum_;
  float in_body_, in_both_;  // the shares of the cells that hold the voice
  float filled_;             // as in `Forgetting`
};

}  // namespace sottovoce::stream
