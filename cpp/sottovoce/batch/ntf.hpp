// IS-NTF and IS-NMF on a caller's arrays, at any level and in any layout.
#pragma once

#include <optional>
#include <vector>

#include "sottovoce/batch/ntf_extrapolation.hpp"

namespace sottovoce::ntf {

/// Powers below this share of their channel's mean are raised to it: log 0 has no value.
inline constexpr double kPowerFloor = 1e-12;

template <class Real, int Sources>
struct Problem {
  std::vector<StridedView<const Real>> powers;  ///< [channel](frame, bin), non-negative
  MatrixView<Real> gains;                       ///< (channel × source, bin); none for one source
  MatrixView<Real> templates;                   ///< (template, bin)
  MatrixView<Real> activations;                 ///< (frame, template)
  std::array<Range, Sources> sources;           ///< the templates that each source owns
  Frozen frozen;                                ///< an empty mask freezes nothing
};

enum class Updates : bool {
  kPlain,  ///< The paper's multiplicative updates.
  kFast,   ///< Extrapolated ones. An iteration that would raise the loss is undone.
};

struct Options {
  Index iterations = 200;
  double tolerance = 0;  ///< Stop once an iteration lowers the loss by less than this share of it.
  Index threads = 1;
  Monitor monitor;
  Updates updates = Updates::kPlain;
};

namespace detail {

/// A copy of a problem in the kernels' layout, with every channel scaled to a mean of 1.
template <class Real, int Sources>
class Packed {
 public:
  explicit Packed(const Problem<Real, Sources>& problem)
      : problem_(problem),
        channels_(static_cast<Index>(problem.powers.size())),
        bins_{0, problem.templates.cols},
        powers_(channels_, problem.activations.rows, bins_.size),
        factors_(channels_, problem.activations.rows, bins_.size, problem.sources),
        frozen_(problem.frozen) {
    frozen_.gains.resize(problem.gains.rows);
    frozen_.templates.resize(problem.templates.rows);
    for (Index channel = 0; channel < channels_; ++channel) levels_.push_back(pack(channel));
    in_both_layouts([](bool /*frozen*/, MatrixView<Real> theirs, MatrixView<Real> ours,
                       double unit) { scale(theirs, 1 / unit, ours); });
  }

  TensorView<const Real> powers() { return powers_.tensor(); }
  Factors<Real, Sources>& factors() { return factors_; }
  const Frozen& frozen() const { return frozen_; }
  double cells() const {
    return static_cast<double>(channels_ * problem_.activations.rows * bins_.size);
  }

  void unpack() {
    in_both_layouts([](bool frozen, MatrixView<Real> theirs, MatrixView<Real> ours, double unit) {
      if (!frozen) scale(ours, unit, theirs);
    });
  }

 private:
  /// In double, because the reciprocal of a faint level is past float's range.
  static void scale(MatrixView<Real> from, double factor, MatrixView<Real> to) {
    for (Index r = 0; r < from.rows; ++r) {
      std::transform(from.row(r), from.row(r) + from.cols, to.row(r),
                     [=](Real value) { return static_cast<Real>(value * factor); });
    }
  }

  /// Returns the channel's mean, or 1 if it is silent.
  double pack(Index channel) {
    const MatrixView<Real> padded = powers_.matrix(channel);
    const MatrixView<Real> power = padded.cols_in(bins_);
    double sum = 0;
    in_pieces({0, power.rows}, kTallFrames, [&](Range frames) {
      copy(problem_.powers[channel].rows_in(frames), power.rows_in(frames));
      sum += power.rows_in(frames).array().template cast<double>().sum();
    });
    const double level = sum > 0 ? sum / static_cast<double>(power.rows * power.cols) : 1;
    scale(power, 1 / level, power);
    power.array() = power.array().max(Real(kPowerFloor));
    padded.cols_in({bins_.size, padded.cols - bins_.size}).array() = Real(kModelFloor);
    return level;
  }

  /// Calls `visit(frozen, theirs, ours, unit)` on every part of the model: theirs = unit × ours.
  template <class Visit>
  void in_both_layouts(const Visit& visit) {
    for (Index row = 0; row < problem_.gains.rows; ++row) {
      const Index channel = row / Sources;
      visit(frozen_.gains[row], problem_.gains.rows_in({row, 1}),
            factors_.gains.matrix(channel).rows_in({row % Sources, 1}).cols_in(bins_),
            levels_[channel] / levels_[0]);
    }
    for (Index row = 0; row < problem_.templates.rows; ++row) {
      visit(frozen_.templates[row], problem_.templates.rows_in({row, 1}),
            factors_.templates.matrix().rows_in({row, 1}).cols_in(bins_), 1.0);
    }
    visit(false, problem_.activations,
          factors_.activations.matrix().cols_in({0, problem_.templates.rows}), levels_[0]);
  }

  const Problem<Real, Sources>& problem_;
  Index channels_;
  Range bins_;
  Buffer<Real> powers_;
  Factors<Real, Sources> factors_;
  Frozen frozen_;
  std::vector<double> levels_;
};

}  // namespace detail

/// Improves the problem's factors in place, from the start that they hold, by updating the gains,
/// the templates and the activations in turn. Returns the mean divergence after each iteration.
template <class Real, int Sources>
std::vector<double> solve(const Problem<Real, Sources>& problem, const Options& options = {}) {
  detail::Packed<Real, Sources> packed(problem);
  Team team(
      std::min(options.threads, chunk_count(problem.activations.rows, problem.templates.rows)));
  Steps<Real, Sources> steps(packed.powers(), packed.factors().model(), packed.frozen(), team);
  std::optional<Extrapolation<Real, Sources>> fast;
  if (options.updates == Updates::kFast) {
    steps.extrapolate_with(fast.emplace(packed.factors(), packed.frozen()).steps());
  }
  const Exponent exponent = fast ? Exponent::kOne : Exponent::kHalf;
  const Factor first = steps.learns(Factor::kGains) ? Factor::kGains : Factor::kTemplates;

  std::vector<double> history;
  double loss = steps.gather(first) / packed.cells();
  bool from_rest = true;  // A step from rest cannot raise the loss, except by rounding.
  for (Index iteration = 1; iteration <= options.iterations; ++iteration) {
    steps.update(first, exponent);
    if (first == Factor::kGains && steps.learns(Factor::kTemplates)) {
      steps.template gather<false>(Factor::kTemplates);
      steps.update(Factor::kTemplates, exponent);
    }
    const double before = loss;
    loss = steps.update_activations_and_gather(exponent, first) / packed.cells();
    const bool kept = !fast || from_rest || loss <= before;
    if (fast) kept ? fast->keep() : fast->undo();
    if (!kept) loss = steps.gather(first) / packed.cells();
    from_rest = !kept;

    history.push_back(loss);
    if (options.monitor) options.monitor(iteration, loss);
    if (kept && options.tolerance > 0 && before - loss <= options.tolerance * before) break;
  }
  packed.unpack();
  return history;
}

}  // namespace sottovoce::ntf
