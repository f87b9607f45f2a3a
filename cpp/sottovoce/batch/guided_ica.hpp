// ICA from a rough estimate of each source: its variance is that estimate's power, averaged over
// nearby bins. The outputs then replace the estimate. The order of sources is the
// guide's in every bin, and the averaging makes up for a window so long that it leaves few frames.
#pragma once

#include "sottovoce/batch/strip.hpp"
#include "sottovoce/core/buffer.hpp"

namespace sottovoce::bss {

/// The least variance, as a share of the bin's mean.
inline constexpr double kVarianceFloor = 1e-4;
/// A pass over the covariances costs less than one over the frames, so several are made.
inline constexpr Index kSweeps = 6;

namespace detail {

template <class Real>
class SmoothSource {
 public:
  using Vec = Vector<Real>;

  SmoothSource(StridedView<const Real> guide, Index spread)
      : frames_(guide.rows),
        spread_(spread),
        power_(frames_, padded<Real>(guide.cols) + 2 * spread),
        levels_(1, guide.cols) {
    copy(guide, power_.matrix().cols_in({spread, guide.cols}));
  }

  /// The inverse of the variance, which is first scaled to a mean of 1 in each bin.
  SOTTOVOCE_FLATTEN void write_weights(Index strip, Index source, Weights<Real>& weights) {
    Vec sum = Vec::Zero();
    for (Index t = 0; t < frames_; ++t) sum += weights(t, source) = across_bins(t, strip);
    const Vec level = sum / static_cast<Real>(frames_) + std::numeric_limits<Real>::min();
    store(&levels_.matrix()(0, strip * kLanes<Real>), level);
    const Vec over_level = level.inverse();
    for (Index t = 0; t < frames_; ++t) {
      weights(t, source) = (weights(t, source) * over_level + Real(kVarianceFloor)).inverse();
    }
  }

  /// Projection leaves an output at the scale of its variance, so this undoes that scaling.
  SOTTOVOCE_FLATTEN void follow(Index strip, Index source, Matrix<Real> outputs) {
    const Vec level = load(&levels_.matrix()(0, strip * kLanes<Real>));
    for (Index t = 0; t < frames_; ++t) store(at(t, strip), outputs(t, source).power() * level);
  }

 private:
  Real* at(Index frame, Index strip) {
    return &power_.matrix()(frame, spread_ + strip * kLanes<Real>);
  }

  /// A triangular average over `spread` bins on either side.
  Vec across_bins(Index frame, Index strip) {
    const Real* centre = at(frame, strip);
    Vec box = load(centre);
    Vec triangle = box;
    for (Index distance = 1; distance <= spread_; ++distance) {
      box += load(centre - distance) + load(centre + distance);
      triangle += box;
    }
    return triangle * (1 / static_cast<Real>((spread_ + 1) * (spread_ + 1)));
  }

  Index frames_;
  Index spread_;
  Buffer<Real> power_;  ///< (frame, bin), with `spread` zeros on either side
  Buffer<Real> levels_;
};

}  // namespace detail

/// `guides` are powers, [source](frame, bin).
template <class Real>
void guided_ica(const Problem<Real>& problem, const std::vector<StridedView<const Real>>& guides,
                Index spread, const Options& options) {
  Team team(std::min(options.threads, problem.strips()));
  Strips<Real> strips(problem, team);
  std::vector<Weights<Real>> weights(team.size(), Weights<Real>(problem));
  std::vector<detail::SmoothSource<Real>> sources;
  sources.reserve(guides.size());
  for (const auto& guide : guides) sources.emplace_back(guide, spread);

  for (Index iteration = 0; iteration < options.iterations; ++iteration) {
    team.run(iteration > 0 ? problem.strips() : 0, [&](Index strip, Index /*worker*/) {
      for (Index k = 0; k < problem.sources; ++k)
        sources[k].follow(strip, k, strips[strip].outputs());
    });
    team.run(problem.strips(), [&](Index strip, Index worker) {
      for (Index k = 0; k < problem.sources; ++k)
        sources[k].write_weights(strip, k, weights[worker]);
      strips[strip].project(weights[worker], kSweeps);
      if (worker == 0) options.poll();
    });
  }
  strips.store();
}

}  // namespace sottovoce::bss
