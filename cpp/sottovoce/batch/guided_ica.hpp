// ICA from a rough estimate of each source: its variance is that estimate's power, averaged over
// nearby bins. The outputs then replace the estimate. The order of sources is the
// guide's in every bin, and the averaging makes up for a window so long that it leaves few frames.
#pragma once

#include "sottovoce/batch/strips.hpp"

namespace sottovoce::bss {

/// The least variance, as a share of the bin's mean.
inline constexpr double kVarianceFloor = 1e-4;
/// A pass over the covariances costs less than one over the frames, so several are made.
inline constexpr Index kSweeps = 6;

namespace detail {

/// `out` = a triangular average of the 2 `spread` + 1 rows of `power` around `centre`.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void smooth(MatrixView<const Real> power, Index centre,
                                                Index spread, Real* out) {
  const Real share = 1 / static_cast<Real>((spread + 1) * (spread + 1));
  for (Index t = 0; t < power.cols; t += kLanes<Real>) {
    Vector<Real> box = load(&power(centre, t));
    Vector<Real> triangle = box;
    for (Index distance = 1; distance <= spread; ++distance) {
      box += load(&power(centre - distance, t)) + load(&power(centre + distance, t));
      triangle += box;
    }
    store(out + t, share * triangle);
  }
}

}  // namespace detail

/// `guides` are powers, [source](frame, bin).
template <class Real>
void guided_ica(const Problem<Real>& problem, const std::vector<StridedView<const Real>>& guides,
                Index spread, const Options& options) {
  Strips<Real> strips(problem, options);
  std::vector<Buffer<Real>> weights(strips.workers(), make_weights(problem));
  Buffer<Real> margined(problem.sources, problem.bins() + 2 * spread, problem.frames());
  const TensorView<Real> powers = margined.tensor().rows_in({spread, problem.bins()});
  for (Index k = 0; k < problem.sources; ++k) copy(guides[k].transposed(), powers[k]);
  // Projection gives each bin a scale of its own. Its mean variance puts it back among the others.
  Buffer<Real> levels(problem.sources, problem.bins());

  const auto mean = [&](const auto& row) {
    return row.sum() / static_cast<Real>(problem.frames()) + std::numeric_limits<Real>::min();
  };
  const auto project = [&](Strip<Real>& strip, Index /*group*/, Index worker) {
    for (Index k = 0; k < problem.sources; ++k) {
      const MatrixView<Real> weight = weights[worker].matrix(k);
      for (Index lane = 0, bin = strip.bins().first; lane < strip.bins().size; ++lane, ++bin) {
        detail::smooth<Real>(margined.matrix(k), spread + bin, spread, weight.row(lane));
        auto row = weight.array().row(lane);
        const Real level = levels.matrix()(k, bin) = mean(row);
        row = (row * (1 / level) + Real(kVarianceFloor)).inverse();
      }
    }
    strip.project(weights[worker].tensor(), {}, kSweeps);
  };
  const auto become_guide = [&](Strip<Real>& strip, Index /*group*/, Index /*worker*/) {
    strip.measure({powers.rows_in(strip.bins())});
    for (Index k = 0; k < problem.sources; ++k) {
      for (Index bin = strip.bins().first; bin < strip.bins().end(); ++bin) {
        auto row = powers[k].array().row(bin);
        row = row * (1 / mean(row)) * levels.matrix()(k, bin);
      }
    }
  };
  for (Index iteration = 0; iteration < options.iterations; ++iteration) {
    if (iteration > 0) strips.visit(become_guide);
    strips.visit(project);
  }
  strips.store();
}

}  // namespace sottovoce::bss
