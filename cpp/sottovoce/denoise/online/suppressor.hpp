// Online IS-NTF of what the canceller leaves, on the batch solver's kernel, and its Wiener gain:
//
//   |E[ω]|² ≈ Σ_k h[k] w[k,ω] + a[ω] R[ω]
//
// The air channel's noise R is observed, so it stands as the noise's only template. Each frame
// takes one step on the activations h. The statistics of the gains a decay, and the templates w
// take turns to learn.
#pragma once

#include <cstdint>

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/layout.hpp"
#include "sottovoce/ntf/updates.hpp"

namespace sottovoce::stream {

class Suppressor {
 public:
  struct Evidence {
    const Array& coupling;  ///< the noise's power in the body channel over that in the air
    float voice;            ///< from 0 to 1: the wearer is speaking aloud
    float trust;            ///< from 0 to 1: the air channel hears the noise
    float weight;           ///< from 0 to 1: how far to learn about the noise
    bool learning;
  };

  Suppressor(const Layout& layout, Index rank, Memory& memory)
      : layout_(layout),
        state_(memory.learned.take<State>()),
        model_{{memory.fixed.matrix(2, layout.bins)},
               (layout.thrifty ? memory.fixed : memory.learned).matrix(rank + 1, layout.bins),
               memory.heard.matrix(1, rank + 1),
               {Range{0, rank}, Range{rank, 1}}},
        first_templates_(layout.thrifty ? model_.templates.rows_in({0, rank})
                                        : memory.fixed.matrix(rank, layout.bins)),
        gain_sums_{memory.learned.matrix(1, layout.bins), memory.learned.matrix(1, layout.bins)},
        air_over_residual_(memory.learned.array(layout.bins)),
        air_noise_(memory.heard.array(layout.bins)),
        last_speech_(memory.heard.array(layout.bins)),
        power_(memory.fixed.array(layout.bins)),
        sums_{memory.fixed.matrix(2, layout.bins), memory.fixed.matrix(2, layout.bins)},
        activation_sums_{memory.fixed.matrix(1, rank + 1), memory.fixed.matrix(1, rank + 1)},
        scratch_(memory.fixed.take<float>(4 * layout.bins)) {}

  /// The speech templates to start from, (template, bin), for the caller to fill in once.
  MatrixView<float> first_templates() const { return first_templates_; }

  void start() {
    if (layout_.thrifty) return;
    model_.templates.rows_in(speech()).array() = first_templates_.array();
  }

  /// Fits the model to a frame. `air_noise` is an expression for the noise's power in the air.
  template <class AirNoise>
  void observe(const Spectrum& residual, const AirNoise& air_noise, const Evidence& evidence,
               Smoother& smooth) {
    power_ = residual.power() + kPowerFloor;
    air_noise_ += layout_.step(kAirSeconds) * (air_noise - air_noise_);
    row(model_.templates, speech().end()) = air_noise_;
    const bool learning = evidence.learning && !(layout_.thrifty && state_->turn++ % 2 == 1);
    const float weight = layout_.thrifty ? 2 * evidence.weight : evidence.weight;
    if (learning) track_ratio(weight, smooth);
    bound_noise_gains(evidence);
    fit_activations();
    if (learning) learn_noise_gains(weight);
    if (learning && !layout_.thrifty) learn_a_template();
    estimate(evidence.voice);
  }

  /// The Wiener gain, and the variance that the canceller should assume, until the next frame.
  Array gain() const { return row(sums_.numerator, 0); }
  Array variance() const { return row(sums_.numerator, 1); }

 private:
  // The noise.
  static constexpr float kAirSeconds = 0.0095F;
  static constexpr float kRatioSeconds = 0.6F;
  static constexpr float kLeastCancelled = 1.9F;  // the coupling over the residual's ratio
  static constexpr float kMostCancelled = 60.0F;
  static constexpr float kLowestGain = 0.57F;  // over the residual's ratio
  static constexpr float kHighestGain = 5.6F;
  static constexpr float kGainSeconds = 0.29F;
  // The speech.
  static constexpr float kOnset = 0.061F;
  static constexpr float kSparsity = 0.73F;
  static constexpr float kTemplateSeconds = 1.4F;
  static constexpr float kReturnSeconds = 10.0F;
  static constexpr float kVoiceMemory = 0.47F;
  // The Wiener gain, and the canceller's variance.
  static constexpr float kMurmurNoise = 0.63F;  // the noise's weight
  static constexpr float kVoiceNoise = 0.9F;
  static constexpr float kLeastGain = 0.03F;
  static constexpr float kRumbleHz = 80;
  static constexpr float kLeastRumbleGain = 0.7F;
  static constexpr float kSpeechCaution = 10.0F;

  struct State {
    Forgetting ratios, gains;
    std::uint32_t turn;
  };

  Range speech() const { return model_.sources[0]; }
  Array noise_gains() const { return row(model_.gains[0], 1); }
  TensorView<const float> powers() const {
    return {{power_.data(), 1, layout_.bins, layout_.bins}};
  }

  void track_ratio(float weight, Smoother& smooth) {
    Array air = row(sums_.numerator, 0);
    Array residual = row(sums_.numerator, 1);
    smooth(air_noise_, air);
    smooth(power_, residual);
    const float step = state_->ratios.next(weight * layout_.step(kRatioSeconds));
    air_over_residual_ += step * (air / residual - air_over_residual_);
  }

  /// The likeliest gains may take speech for noise, or the reverse. They are held near the harmonic
  /// mean of the residual's power over the air's, which speech hardly moves.
  void bound_noise_gains(const Evidence& evidence) {
    air_over_residual_ =
        (air_over_residual_ * evidence.coupling).max(kLeastCancelled).min(kMostCancelled) /
        evidence.coupling;
    const auto likeliest =
        row(gain_sums_.numerator, 0) / (row(gain_sums_.denominator, 0) + kPowerFloor);
    row(model_.gains[0], 0).setOnes();
    noise_gains() = (likeliest * air_over_residual_)
                        .max(kLowestGain * evidence.trust)
                        .min(kHighestGain * evidence.trust) /
                    air_over_residual_;
  }

  void fit_activations() {
    const MatrixView<float> activations = model_.activations.cols_in(speech());
    // A multiplicative step could not wake a template from the last frame's value alone.
    activations.array() += kOnset * power_.sum() / static_cast<float>(speech().size);
    model_.activations(0, speech().end()) = 1;
    activation_sums_.clear();
    ntf::accumulate_activations(powers(), model_, activation_sums_, scratch_);
    ntf::apply(activation_sums_.cols_in(speech()), ntf::Exponent::kOne, activations);
    activations.array() *= kSparsity;
  }

  /// The sums are scaled by the gains that they were made with, so that old ones stay valid.
  void learn_noise_gains(float weight) {
    sums_.clear();
    ntf::accumulate_gains<false>(powers(), model_, sums_, scratch_);
    const float step = state_->gains.next(weight * layout_.step(kGainSeconds));
    const Array gains = noise_gains();
    Array numerator = row(gain_sums_.numerator, 0);
    Array denominator = row(gain_sums_.denominator, 0);
    numerator += step * (gains * (gains * row(sums_.numerator, 1)) - numerator);
    denominator += step * (gains * row(sums_.denominator, 1) - denominator);
    numerator = numerator.min(kHighestGain * denominator / air_over_residual_);
  }

  /// Both sums start from a weight that stands for the template's past. A pull towards its first
  /// shape keeps hours of noise from wearing it away.
  void learn_a_template() {
    const Index k = static_cast<Index>(state_->turn++ % static_cast<std::uint32_t>(speech().size));
    const float turns = static_cast<float>(speech().size);
    Array shape = row(model_.templates, k);
    Array numerator = row(sums_.numerator, 0);
    Array denominator = row(sums_.denominator, 0);
    numerator = denominator = (1 / layout_.step(kTemplateSeconds / turns)) / shape;
    const auto every_row = [&](Array& sum) {
      return MatrixView<float>{sum.data(), k + 1, sum.size(), 0};
    };
    ntf::accumulate_templates<false>(powers(), model_, {k, 1},
                                     {every_row(numerator), every_row(denominator)}, scratch_);
    shape *= (numerator / denominator).min(2.0F);
    const float pull = layout_.step(kReturnSeconds / turns);
    shape = (1 - pull) / shape.sum() * shape + pull * row(first_templates_, k);
  }

  /// Templates are too smooth for the harmonics of a voice, which the last frame's estimate has.
  void estimate(float voice) {
    ntf::source_power(model_, 0, sums_.denominator.rows_in({0, 1}));
    const Array modelled = row(sums_.denominator, 0);
    Array speech = row(sums_.denominator, 1);
    const float memory = voice * kVoiceMemory;
    const float noise_weight = kMurmurNoise + voice * (kVoiceNoise - kMurmurNoise);
    const auto noise = noise_gains() * air_noise_;
    speech = modelled + memory * (last_speech_ - modelled) + kPowerFloor;
    gain() = (speech / (speech + noise_weight * noise)).max(kLeastGain);
    // The lowest bins hold the body's own rumble, which the air channel knows little about.
    Array gains = gain();
    auto rumble = gains.head(static_cast<Index>(kRumbleHz / layout_.bin_hz()) + 1);
    rumble = rumble.max(kLeastRumbleGain);
    last_speech_ = gain().square() * power_;
    variance() = noise + kSpeechCaution * modelled;
  }

  const Layout& layout_;
  State* state_;
  ntf::Model<float, 2> model_;
  MatrixView<float> first_templates_;
  ntf::Statistics<float> gain_sums_;
  Array air_over_residual_;
  Array air_noise_;
  Array last_speech_;
  Array power_;
  ntf::Statistics<float> sums_;
  ntf::Statistics<float> activation_sums_;
  float* scratch_;
};

}  // namespace sottovoce::stream
