// The incoherent half of the joint model: IS-NTF on the powers that the filters leave, by bands.
//
//   |e|² ≈ S + a M      |z|² ≈ N      M = (1 - kDirect) N + kDirect smooth(|z|²)
//
// S is the speech and N the noise, each a sum of templates. M also follows the air channel
// directly, which a few templates cannot do for other people's voices.
#pragma once

#include "sottovoce/batch/ntf_steps.hpp"

namespace sottovoce::joint {

inline constexpr double kDirect = 0.6;
inline constexpr double kPowerFloor = 1e-8;
/// Speech activations shrink by this much at each update, so that a draw goes to the noise.
inline constexpr double kSpeechPrior = 1.1;
/// Speech starts with at least this share of each band's power.
inline constexpr double kLeastSpeech = 0.1;

/// The shapes that the templates start from. Trained speech comes first and stays as it is; then
/// speech to be learned; then noise.
template <class Real>
struct Start {
  MatrixView<const Real> templates;  ///< (template, band)
  Index trained = 0;
  Index speech = 0;  ///< including the trained ones
};

/// Smooths by [1 2 1] / 4 along both axes, repeating the edges.
template <class Real>
void smooth(MatrixView<Real> from, MatrixView<Real> to, MatrixView<Real> scratch) {
  const Index n = from.cols;
  const auto sum = scratch.rows_in({0, 1}).cols_in({0, n});
  const auto part = [&](Index first) { return sum.cols_in({first, n - 2}).array(); };
  const auto row = [&](Index t) {
    return from.rows_in({std::clamp<Index>(t, 0, from.rows - 1), 1}).array();
  };
  for (Index t = 0; t < from.rows; ++t) {
    sum.array() = (row(t - 1) + 2 * row(t) + row(t + 1)) * Real(1.0 / 16);
    to.rows_in({t, 1}).cols_in({1, n - 2}).array() = part(0) + 2 * part(1) + part(2);
    to(t, 0) = 3 * sum(0, 0) + sum(0, 1);
    to(t, n - 1) = 3 * sum(0, n - 1) + sum(0, n - 2);
  }
}

/// Every matrix is (frame, band).
template <class Real>
class Variances {
 public:
  Variances(Index frames, const Start<Real>& start, const Real* gain_limit, Team& team)
      : start_(start),
        bands_{0, start.templates.cols},
        limit_(gain_limit, bands_.size),
        planes_(kPlanes, frames, bands_.size),
        factors_(
            2, frames, bands_.size,
            {Range{0, start.speech}, Range{start.speech, start.templates.rows - start.speech}}),
        steps_(padded_planes(kResidual, 2), model(), frozen(), team) {
    for (const Plane power : {kResidual, kReference}) {
      planes_.matrix(power).array() = Real(ntf::kModelFloor);
    }
    factors_.gains.matrix(0).rows_in({0, 1}).array() = 1;
    factors_.gains.matrix(1).rows_in({1, 1}).array() = 1;
  }

  /// Calls `write(power)` for a new |e|².
  template <class Write>
  void set_residual(const Write& write) {
    write(plane(kResidual));
    plane(kResidual).array() += Real(kPowerFloor);
  }

  /// Calls `write(power)` for a new |z|².
  template <class Write>
  void set_reference(const Write& write) {
    write(plane(kReference));
    plane(kReference).array() += Real(kPowerFloor);
    smooth(plane(kReference), plane(kSmoothed), plane(kResult));
  }

  /// A stand-in for `variance` until the model has begun.
  MatrixView<Real> smoothed_residual() {
    smooth(plane(kResidual), plane(kResult), plane(kSpeech));
    return plane(kResult);
  }

  /// a starts as the harmonic mean of |e|² / |z|², which the frames without speech dominate.
  void begin() {
    const auto residual = smoothed_residual();
    plane(kSpeech).array() = plane(kSmoothed).array() / residual.array();
    gain_ = mean_of(kSpeech).inverse().min(limit_);
    const Row body = mean_of(kResidual);
    const Row air = mean_of(kReference);
    const Row speech = (body - gain_ * air).max(Real(kLeastSpeech) * body);

    auto templates = factors_.templates.matrix().cols_in(bands_).array();
    templates = start_.templates.array();
    if (start_.trained > 0) {
      auto trained = templates.topRows(start_.trained);
      trained *= speech.mean() / trained.mean();
    }
    templates.middleRows(start_.trained, start_.speech - start_.trained).rowwise() *= speech;
    templates.bottomRows(templates.rows() - start_.speech).rowwise() *= air;
    for (const Range source : factors_.sources) activations(source) = 1 / Real(source.size);
  }

  void iterate(Index iterations) {
    publish_gain();
    for (Index iteration = 0; iteration < iterations; ++iteration) {
      steps_.update_activations(ntf::Exponent::kOne);
      activations(factors_.sources[0]) *= Real(1 / kSpeechPrior);
      steps_.template gather<false>(ntf::Factor::kTemplates);
      steps_.update(ntf::Factor::kTemplates, ntf::Exponent::kOne);
      update_gain();
    }
  }

  /// M
  MatrixView<Real> air_noise() { return plane(kNoise); }

  /// S + a M. It lasts until the next call of any method.
  MatrixView<Real> variance() {
    return by_frames(kResult, [&](Index t) { return row(kSpeech, t) + gain_ * row(kNoise, t); });
  }

  /// The Wiener gain, S / (S + a M). It lasts until the next call of any method.
  MatrixView<Real> speech_share() {
    variance();
    return by_frames(kResult, [&](Index t) { return row(kSpeech, t) / row(kResult, t); });
  }

 private:
  using Row = Eigen::Array<Real, 1, Eigen::Dynamic>;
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

  MatrixView<Real> plane(Plane which) { return planes_.matrix(which).cols_in(bands_); }
  Eigen::Map<Row> row(Plane which, Index t) { return {plane(which).row(t), bands_.size}; }
  Index frames() { return plane(kResidual).rows; }
  auto activations(Range source) { return factors_.activations.matrix().cols_in(source).array(); }

  TensorView<const Real> padded_planes(Plane first, Index count) {
    return {planes_.matrix(first), count, planes_.tensor().stride};
  }

  template <class RowOf>
  MatrixView<Real> by_frames(Plane which, const RowOf& row_of) {
    for (Index t = 0; t < frames(); ++t) row(which, t) = row_of(t);
    return plane(which);
  }

  Row mean_of(Plane which) {
    Row sum = Row::Zero(bands_.size);
    for (Index t = 0; t < frames(); ++t) sum += row(which, t);
    return sum / Real(frames());
  }

  ntf::Model<Real, 2> model() {
    ntf::Model<Real, 2> whole = factors_.model();
    whole.known = padded_planes(kKnown, 1);
    return whole;
  }

  ntf::Frozen frozen() const {
    ntf::Frozen mask{std::vector<bool>(4, true), std::vector<bool>(start_.trained, true)};
    mask.templates.resize(start_.templates.rows);
    return mask;
  }

  /// Gives the factorisation its two parts of a M.
  void publish_gain() {
    factors_.gains.matrix(0).rows_in({1, 1}).cols_in(bands_).array() = Real(1 - kDirect) * gain_;
    by_frames(kKnown, [&](Index t) { return Real(kDirect) * gain_ * row(kSmoothed, t); });
  }

  /// a *= Σ_τ M |e|² / X² / Σ_τ M / X, up to its limit. Leaves S and M up to date.
  SOTTOVOCE_FLATTEN void update_gain() {
    ntf::source_power(factors_.model(), 0, planes_.matrix(kSpeech));
    ntf::source_power(factors_.model(), 1, planes_.matrix(kNoise));
    Row numerator = Row::Zero(bands_.size);
    Row denominator = Row::Zero(bands_.size);
    Row precision(bands_.size);
    for (Index t = 0; t < frames(); ++t) {
      auto noise = row(kNoise, t);
      noise = Real(1 - kDirect) * noise + Real(kDirect) * row(kSmoothed, t);
      row(kSpeech, t) += Real(ntf::kModelFloor);
      precision = (row(kSpeech, t) + gain_ * noise).inverse();
      numerator += noise * precision * row(kResidual, t) * precision;
      denominator += noise * precision;
    }
    gain_ = (gain_ * (numerator / denominator)).min(limit_);
    publish_gain();
  }

  Start<Real> start_;
  Range bands_;
  Eigen::Map<const Row> limit_;
  Row gain_;
  Buffer<Real> planes_;
  ntf::Factors<Real, 2> factors_;
  ntf::Steps<Real, 2> steps_;
};

}  // namespace sottovoce::joint
