// The incoherent half of the joint model: IS-NTF on the powers that the filters leave, by bands.
//
//   |e|² ≈ S + a M      |z|² ≈ N      M = (1 - kDirect) N + kDirect smooth(|z|²)
//
// S is the speech and N the noise, each a sum of templates. M also follows the air channel
// directly, which a few templates cannot do for other people's voices.
#pragma once

#include <cstdint>

#include "sottovoce/core/arena.hpp"
#include "sottovoce/ntf/updates.hpp"

namespace sottovoce::offline {

/// Smooths by [1 2 1] / 4 along both axes, repeating the edges. `scratch` is one row.
inline void smooth(MatrixView<float> from, MatrixView<float> to, float* scratch) {
  const Index n = from.cols;
  Eigen::Map<Eigen::ArrayXf> sum(scratch, n);
  const auto at = [&](Index t) { return row(from, std::clamp<Index>(t, 0, from.rows - 1)); };
  for (Index t = 0; t < from.rows; ++t) {
    sum = (at(t - 1) + 2 * at(t) + at(t + 1)) * (1.0F / 16);
    row(to, t).segment(1, n - 2) = sum.head(n - 2) + 2 * sum.segment(1, n - 2) + sum.tail(n - 2);
    to(t, 0) = 3 * sum[0] + sum[1];
    to(t, n - 1) = 3 * sum[n - 1] + sum[n - 2];
  }
}

/// Every matrix is (frame, band).
class Variances {
 public:
  /// `trained` templates of the wearer's stay as they are. The arena's memory must be zeroed.
  Variances(Index frames, Index bands, Index trained, Arena& arena)
      : frames_(frames),
        bands_(bands),
        stride_(divide_up(bands, kWidestLanes) * kWidestLanes),
        trained_(trained),
        speech_{0, trained > 0 ? trained + kSpareRank : kSpeechRank},
        noise_{speech_.end(), kNoiseRank},
        planes_(matrix(kPlanes * frames, arena)),
        gains_(matrix(4, arena)),
        templates_(matrix(noise_.end(), arena)),
        activations_(arena.matrix(frames, noise_.end())),
        sums_{matrix(noise_.end(), arena), matrix(noise_.end(), arena)},
        frame_sums_{arena.matrix(ntf::kTallFrames, noise_.end()),
                    arena.matrix(ntf::kTallFrames, noise_.end())},
        gain_(arena.array(bands)),
        scratch_(arena.take<float>(ntf::scratch_size<float>(2, frames, stride_) + stride_)) {}

  /// (template, band), for the caller to fill in before `begin`.
  MatrixView<float> trained() const {
    return templates_.rows_in({0, trained_}).cols_in({0, bands_});
  }

  /// Calls `write(power)` for a new |e|².
  template <class Write>
  void set_residual(const Write& write) {
    write(plane(kResidual));
    add_floor(kResidual);
  }

  /// Calls `write(power)` for a new |z|².
  template <class Write>
  void set_reference(const Write& write) {
    write(plane(kReference));
    add_floor(kReference);
    smooth(plane(kReference), plane(kSmoothed), scratch_);
  }

  /// A stand-in for `variance` until the model has begun.
  MatrixView<float> smoothed_residual() {
    smooth(plane(kResidual), plane(kResult), scratch_);
    return plane(kResult);
  }

  /// a starts as the harmonic mean of |e|² / |z|², which the frames without speech dominate.
  void begin() {
    smoothed_residual();
    mean(gain_, [&](Index t) { return at(kSmoothed, t) / at(kResult, t); });
    gain_ = gain_.inverse();
    Array speech = sum(0), air = sum(1);
    mean(speech, [&](Index t) { return at(kResidual, t); });
    mean(air, [&](Index t) { return at(kReference, t); });
    speech = (speech - gain_ * air).max(kLeastSpeech * speech);

    if (trained_ > 0) trained().array() *= speech.mean() / (trained().array().mean() + 1e-30F);
    std::uint32_t random = 1;
    for (Index k = trained_; k < noise_.end(); ++k) {
      const Array& shape = k < speech_.end() ? speech : air;
      const float level = k < speech_.end() && trained_ > 0 ? kSpareLevel : 1;
      for (Index band = 0; band < bands_; ++band) {
        random = 1664525 * random + 1013904223;
        templates_(k, band) = level * shape[band] * (0.5F + static_cast<float>(random) * 0x1p-32F);
      }
    }
    for (const Range source : {speech_, noise_}) {
      activations_.cols_in(source).array() = 1 / static_cast<float>(source.size);
    }
    row(gains_, 0).setOnes();
    row(gains_, 3).setOnes();
    publish_gain();
  }

  void iterate(Index iterations) {
    const Range learned{trained_, noise_.end() - trained_};
    for (Index iteration = 0; iteration < iterations; ++iteration) {
      sums_.clear();
      in_pieces({0, frames_}, ntf::kTallFrames, [&](Range frames) {
        const auto powers = padded_planes(kResidual, 2).rows_in(frames);
        const auto part = model().frames_in(frames);
        const auto frame_sums = frame_sums_.rows_in({0, frames.size});
        frame_sums.clear();
        ntf::accumulate_activations(powers, part, frame_sums, scratch_);
        ntf::apply(frame_sums, ntf::Exponent::kOne, part.activations);
        part.activations.cols_in(speech_).array() *= 1 / kSpeechPrior;
        ntf::accumulate_templates<false>(powers, part, learned, sums_, scratch_);
      });
      ntf::apply(sums_.rows_in(learned), ntf::Exponent::kOne, templates_.rows_in(learned));
      update_gain();
    }
  }

  /// M
  MatrixView<float> air_noise() const { return plane(kNoise); }

  /// S + a M. It lasts until the next call of any method.
  MatrixView<float> variance() {
    for (Index t = 0; t < frames_; ++t) at(kResult, t) = at(kSpeech, t) + gain_ * at(kNoise, t);
    return plane(kResult);
  }

  /// The Wiener gain, S / (S + a M). It lasts until the next call of any method.
  MatrixView<float> speech_share() {
    for (Index t = 0; t < frames_; ++t) {
      at(kResult, t) = at(kSpeech, t) / (at(kSpeech, t) + gain_ * at(kNoise, t));
    }
    return plane(kResult);
  }

 private:
  /// More templates of either kind would let the speech's fit noise.
  static constexpr Index kSpeechRank = 12, kNoiseRank = 8;
  /// Faint templates beside a model's, which grow to hold whatever speech it does not know.
  static constexpr Index kSpareRank = 6;
  static constexpr float kSpareLevel = 0.2F;
  static constexpr float kDirect = 0.6F;
  static constexpr float kPowerFloor = 1e-8F;
  /// Speech activations shrink by this much at each update, so that a draw goes to the noise.
  static constexpr float kSpeechPrior = 1.1F;
  /// Speech starts with at least this share of each band's power.
  static constexpr float kLeastSpeech = 0.1F;

  enum Plane : std::uint8_t {
    kResidual,
    kReference,
    kSmoothed,
    kKnown,
    kSpeech,
    kNoise,
    kResult,
    kPlanes
  };

  MatrixView<float> matrix(Index rows, Arena& arena) const { return arena.matrix(rows, stride_); }
  MatrixView<float> padded(Plane which) const {
    return planes_.rows_in({which * frames_, frames_});
  }
  MatrixView<float> plane(Plane which) const { return padded(which).cols_in({0, bands_}); }
  Array at(Plane which, Index t) const { return row(plane(which), t); }
  Array sum(Index which) const { return row(sums_.numerator.cols_in({0, bands_}), which); }

  TensorView<const float> padded_planes(Plane first, Index count) const {
    return {padded(first), count, frames_ * stride_};
  }

  ntf::Model<float, 2> model() const {
    return {{gains_.rows_in({0, 2}), 2, 2 * stride_},
            templates_,
            activations_,
            {speech_, noise_},
            padded_planes(kKnown, 1)};
  }

  void add_floor(Plane which) const {
    plane(which).array() += kPowerFloor;
    padded(which).cols_in({bands_, stride_ - bands_}).array() = float{ntf::kModelFloor};
  }

  template <class RowOf>
  void mean(Array& out, const RowOf& row_of) const {
    out.setZero();
    for (Index t = 0; t < frames_; ++t) out += row_of(t);
    out /= static_cast<float>(frames_);
  }

  /// Gives the factorisation its two parts of a M.
  void publish_gain() {
    row(gains_, 1).head(bands_) = (1 - kDirect) * gain_;
    for (Index t = 0; t < frames_; ++t) at(kKnown, t) = kDirect * gain_ * at(kSmoothed, t);
  }

  /// a *= Σ_τ M |e|² / X² / Σ_τ M / X. Leaves S and M up to date.
  SOTTOVOCE_FLATTEN void update_gain() {
    ntf::source_power(model(), 0, padded(kSpeech));
    ntf::source_power(model(), 1, padded(kNoise));
    Array numerator = sum(0), denominator = sum(1), precision = sum(2);
    numerator.setZero();
    denominator.setZero();
    for (Index t = 0; t < frames_; ++t) {
      Array noise = at(kNoise, t);
      noise = (1 - kDirect) * noise + kDirect * at(kSmoothed, t);
      at(kSpeech, t) += float{ntf::kModelFloor};
      precision = (at(kSpeech, t) + gain_ * noise).inverse();
      numerator += noise * precision * at(kResidual, t) * precision;
      denominator += noise * precision;
    }
    gain_ *= numerator / denominator;
    publish_gain();
  }

  Index frames_;
  Index bands_;
  Index stride_;
  Index trained_;
  Range speech_;
  Range noise_;
  MatrixView<float> planes_;
  MatrixView<float> gains_;  ///< the body's for speech and noise, then the air's
  MatrixView<float> templates_;
  MatrixView<float> activations_;
  ntf::Statistics<float> sums_;
  ntf::Statistics<float> frame_sums_;
  Array gain_;
  float* scratch_;
};

}  // namespace sottovoce::offline
