// Fits the default denoiser's model, in which the filters and the variances take turns.
#pragma once

#include "sottovoce/denoise/offline/filters.hpp"
#include "sottovoce/denoise/offline/variances.hpp"

namespace sottovoce::joint {

/// Each channel has a mean power near 1, and a whole number of strips.
template <class Real>
struct Problem {
  MatrixView<const std::complex<Real>> body;  ///< (frame, bin)
  MatrixView<const std::complex<Real>> air;   ///< (frame, bin)
  MatrixView<const Real> mask;                ///< (frame, band): how much of the air may be noise
  const Real* gain_limit = nullptr;           ///< (band): the largest a
  const std::complex<Real>* leak = nullptr;   ///< (bin): where b starts
  Start<Real> start;
  MatrixView<std::complex<Real>> noise;  ///< out: all that is not speech in the body channel
};

struct Options {
  multitap::Span span{multitap::kMaxLag, 3};  ///< the taps below 2 kHz
  Index rounds = 3;                           ///< refits of the filters under the variances
  Index iterations = 4;                       ///< updates of the variances in each round
  Index sweeps = 6;                           ///< passes over the taps in each refit
  double least_gain = 0;                      ///< the floor of the Wiener gain
};

/// Higher strips hold less of a body microphone's power, and get fewer of the taps.
constexpr multitap::Span span_of(Index strip, multitap::Span span) {
  if (strip < 16) return span;
  return {strip < 32 ? span.same : std::min<Index>(span.same, 1), 0};
}

/// Bands below this one hold the body's own rumble, which is not the air's noise and is kept.
inline constexpr Index kRumbleBands = 5;

template <class Real>
void solve(const Problem<Real>& problem, const Options& options = {}) {
  const FlushDenormals flush;
  Team alone(1);
  Filters<Real> filters(problem.body, problem.air, problem.mask, problem.leak);
  Variances<Real> variances(problem.body.rows, problem.start, problem.gain_limit, alone);
  const auto read_reference = [&] {
    variances.set_reference([&](MatrixView<Real> power) { filters.block_voice(power); });
  };
  const auto read_residual = [&] {
    variances.set_residual([&](MatrixView<Real> power) { filters.residual_power(power); });
  };
  const auto cancel = [&](MatrixView<Real> variance, multitap::Span span) {
    filters.cancel(variance, [&](Index strip) { return span_of(strip, span); }, options.sweeps);
    read_residual();
  };

  read_reference();
  read_residual();
  for (int pass = 0; pass < 2; ++pass) {
    cancel(variances.smoothed_residual(), {std::min<Index>(options.span.same, 2), 0});
  }
  variances.begin();
  variances.iterate(options.iterations);
  for (Index round = 0; round < options.rounds; ++round) {
    filters.fit_leak(variances.speech_share(), variances.air_noise());
    read_reference();
    cancel(variances.variance(), {options.span.same, round == 0 ? 0 : options.span.neighbours});
    variances.iterate(options.iterations);
  }
  const MatrixView<Real> share = variances.speech_share();
  share.array() = share.array().max(static_cast<Real>(options.least_gain));
  share.cols_in({0, kRumbleBands}).array() = 1;
  filters.noise(share, problem.noise);
}

}  // namespace sottovoce::joint
