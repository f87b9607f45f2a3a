// Semi-blind source separation of whole spectra. Bins are independent, so threads share them out.
#pragma once

#include <complex>
#include <vector>

#include "sottovoce/bss/semi_bss.hpp"
#include "sottovoce/core/team.hpp"

namespace sottovoce::semi_bss {

template <class Real>
struct Problem {
  StridedView<const std::complex<Real>> body;  ///< (frame, bin)
  StridedView<const std::complex<Real>> air;   ///< (frame, bin)
  MatrixView<std::complex<Real>> speech;       ///< out: body + d12 air, (frame, bin)
  MatrixView<std::complex<Real>> demixing;     ///< out: (bin, {d12, d22}), in the input's units
};

struct Options {
  Index iterations = 200;
  double step = 0.01;
  Index threads = 1;
  std::function<void()> poll;  ///< Called now and then on the caller's thread. Throw to stop.
};

namespace detail {

/// Levels are in double, because the square of a float may leave float's range.
template <class Real>
using Levels = Eigen::Array<double, kLanes<Real>, 1>;

/// 1/RMS of each of `bins`, or 0 where it is silent.
template <class Real>
Levels<Real> inverse_rms(StridedView<const std::complex<Real>> spectrum, Range bins) {
  Levels<Real> energy = Levels<Real>::Zero();
  for (Index t = 0; t < spectrum.rows; ++t) {
    for (Index lane = 0; lane < bins.size; ++lane) {
      const std::complex<double> y = spectrum(t, bins.first + lane);
      energy[lane] += y.real() * y.real() + y.imag() * y.imag();
    }
  }
  return (energy > 0).select((energy / static_cast<double>(spectrum.rows)).rsqrt(), 0);
}

/// The real and imaginary parts of one frame's `bins`, scaled.
template <class Real>
EIGEN_ALWAYS_INLINE std::pair<Vector<Real>, Vector<Real>> split(
    StridedView<const std::complex<Real>> spectrum, Index t, Range bins,
    const Levels<Real>& scale) {
  std::pair<Vector<Real>, Vector<Real>> parts{Vector<Real>::Zero(), Vector<Real>::Zero()};
  for (Index lane = 0; lane < bins.size; ++lane) {
    const std::complex<Real> y = spectrum(t, bins.first + lane);
    parts.first[lane] = static_cast<Real>(y.real() * scale[lane]);
    parts.second[lane] = static_cast<Real>(y.imag() * scale[lane]);
  }
  return parts;
}

template <class Real>
void solve_bins(const Problem<Real>& problem, const Options& options, Range bins,
                std::vector<Frame<Real>>& frames) {
  using Vec = Vector<Real>;
  const Index count = problem.body.rows;
  // The paper's step converges only near unit level.
  const Levels<Real> body_scale = inverse_rms(problem.body, bins);
  const Levels<Real> air_scale = inverse_rms(problem.air, bins);
  Vec mean_air = Vec::Zero();
  frames.resize(count);
  for (Index t = 0; t < count; ++t) {
    const auto [body_real, body_imag] = split(problem.body, t, bins, body_scale);
    const auto [air_real, air_imag] = split(problem.air, t, bins, air_scale);
    const Vec air_power = air_real.square() + air_imag.square();
    const Vec inverse = (air_power + Real(kTiny)).inverse();
    frames[t] = {(body_real * air_real + body_imag * air_imag) * inverse,
                 (body_imag * air_real - body_real * air_imag) * inverse,
                 air_power.sqrt() / static_cast<Real>(count)};
    mean_air += frames[t].weight;
  }
  mean_air = (mean_air > 0).select(mean_air, 1);  // Or d22 would grow for ever in a silent bin.

  Demixing<Real> d;
  for (Index iteration = 0; iteration < options.iterations; ++iteration) {
    d = step(frames.data(), count, mean_air, static_cast<Real>(options.step), d);
  }

  const Levels<Real> to_body = (body_scale > 0).select(air_scale / body_scale, 0);
  for (Index lane = 0; lane < bins.size; ++lane) {
    const std::complex<double> d12(d.d12_real[lane], d.d12_imag[lane]);
    problem.demixing(bins.first + lane, 0) = std::complex<Real>(d12 * to_body[lane]);
    problem.demixing(bins.first + lane, 1) = static_cast<Real>(d.d22[lane] * air_scale[lane]);
  }
  for (Index t = 0; t < count; ++t) {
    for (Index bin = bins.first; bin < bins.end(); ++bin) {
      problem.speech(t, bin) =
          problem.body(t, bin) + problem.demixing(bin, 0) * problem.air(t, bin);
    }
  }
}

}  // namespace detail

template <class Real>
void solve(const Problem<Real>& problem, const Options& options = {}) {
  const Index strips = divide_up(problem.body.cols, kLanes<Real>);
  Team team(std::min(options.threads, strips));
  std::vector<std::vector<Frame<Real>>> scratch(team.size());
  team.run(strips, [&](Index strip, Index worker) {
    const Range bins = overlap({0, problem.body.cols}, {strip * kLanes<Real>, kLanes<Real>});
    detail::solve_bins(problem, options, bins, scratch[worker]);
    if (worker == 0 && options.poll) options.poll();
  });
}

}  // namespace sottovoce::semi_bss
