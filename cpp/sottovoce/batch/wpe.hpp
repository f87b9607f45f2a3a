// Dereverberation by weighted prediction error (Nakatani and others, 2010). In each bin, with x̄ the
// stack of earlier frames and λ the power of the last output y,
//
//   G = (Σ x̄ x̄ᴴ / λ)⁻¹ Σ x̄ xᴴ / λ        y = x - Gᴴ x̄
#pragma once

#include "sottovoce/batch/strip.hpp"
#include "sottovoce/bss/prediction.hpp"

namespace sottovoce::bss {

template <class Real>
struct WpeProblem {
  std::vector<StridedView<const std::complex<Real>>> spectra;  ///< [channel](frame, bin)
  TensorView<std::complex<Real>> dry;                          ///< out: [channel](frame, bin)
  Index taps = 10;
  Index delay = 3;           ///< frames between the present one and the first tap
  bool shared_power = true;  ///< λ is the channels' mean. If they are separate talkers, it is not.
};

namespace detail {

/// The least λ, as a share of the bin's mean power.
inline constexpr double kWpePowerFloor = 1e-4;
/// Added to the diagonal, in proportion, so that rounding cannot leave it indefinite.
inline constexpr double kWpeLoading = 1e-5;
/// Frames that stay in the first-level cache while every lag is visited.
inline constexpr Index kWpeTile = 140;

/// The room to dereverberate one vector of bins after another.
template <class Real>
class Predictor {
 public:
  using Number = Complex<Real>;
  using Vec = Vector<Real>;

  explicit Predictor(const WpeProblem<Real>& problem)
      : problem_(problem),
        channels_(problem.dry.count),
        frames_(problem.dry.front.rows),
        reach_(problem.delay + problem.taps - 1),
        size_(problem.taps * channels_),
        series_(2 * channels_ * (reach_ + frames_), Number::constant(0)),
        weights_(frames_ + reach_, Vec::Zero()),
        system_((size_ + channels_) * size_) {
    for (Index lag = problem.delay; lag <= reach_; ++lag) {
      for (Index c = 0; c < channels_; ++c) past_.push_back(input(c) - lag);
    }
    for (Index lag = 0; lag <= reach_; ++lag) {
      for (Index i = 0; i < channels_; ++i) {
        for (Index j = 0; j < (lag == 0 ? i + 1 : channels_); ++j) plan(lag, i, j);
      }
    }
  }

  void dereverberate(Range bins, Index iterations) {
    Vec levels[kMaxChannels];
    for (Index c = 0; c < channels_; ++c) levels[c] = read(bins, c);
    in_pieces({0, channels_}, problem_.shared_power ? channels_ : 1, [&](Range targets) {
      for (Index iteration = 0; iteration < iterations; ++iteration) {
        weigh(targets, iteration == 0 ? 0 : channels_);
        estimate_filters();
        subtract_prediction(targets);
      }
    });
    for (Index c = 0; c < channels_; ++c) write(bins, c, levels[c]);
  }

 private:
  /// The correlations that one call of `correlate` sums.
  struct Pass {
    const Number* x;
    const Number* y;
    Range correlations;
  };

  /// A channel's frames, after `reach_` zeros. The outputs follow the inputs.
  Number* input(Index c) { return &series_[c * (reach_ + frames_) + reach_]; }
  Number* output(Index c) { return input(channels_ + c); }
  /// Σ x̄ x̄ᴴ / λ above Σ x x̄ᴴ / λ, which becomes Gᴴ.
  Matrix<Real> system() { return {system_.data(), size_ + channels_, size_, size_}; }

  /// Lists the entries of the system in which channel i comes `lag` frames before channel j.
  void plan(Index lag, Index i, Index j) {
    const auto place = [&](Index shift, Index c) {
      return (shift - problem_.delay) * channels_ + c;
    };
    const auto first = static_cast<Index>(correlations_.size());
    if (lag >= problem_.delay) correlations_.push_back({0, &system()(size_ + j, place(lag, i))});
    for (Index shift = problem_.delay; shift + lag <= reach_; ++shift) {
      correlations_.push_back({shift, &system()(place(shift + lag, i), place(shift, j))});
    }
    const Index count = static_cast<Index>(correlations_.size()) - first;
    const Index parts = divide_up(count, kMostShifts);
    for (Index part = 0; part < parts; ++part) {
      const Range mine = share(count, parts, part);
      passes_.push_back({input(i) - lag, input(j), {first + mine.first, mine.size}});
    }
  }

  /// Brings the channel to unit power, and returns its level. Dividing by the peak first keeps the
  /// squares in range.
  SOTTOVOCE_FLATTEN Vec read(Range bins, Index c) {
    constexpr Real kTiny = Real(1e8) * std::numeric_limits<Real>::min();
    const StridedView<const std::complex<Real>> from = problem_.spectra[c];
    Number* x = input(c);
    Vec peak = Vec::Constant(kTiny);
    for (Index t = 0; t < frames_; ++t) {
      // Constants let the compiler move whole vectors.
      x[t] = bins.size == kLanes<Real> && from.col_stride == 1
                 ? Number::gather(&from(t, bins.first), 1, kLanes<Real>)
                 : Number::gather(&from(t, bins.first), from.col_stride, bins.size);
      fetch_for_later(&from(t, std::min(bins.end() + kLanes<Real>, from.cols - 1)));
      peak = peak.max(x[t].size());
    }
    Vec gain = peak.inverse();
    Vec energy = Vec::Zero();
    for (Index t = 0; t < frames_; ++t) energy += (x[t] * gain).power();
    const Vec level = peak * (energy / static_cast<Real>(frames_)).sqrt() + kTiny;
    gain = level.inverse();
    for (Index t = 0; t < frames_; ++t) x[t] = x[t] * gain;
    return level;
  }

  SOTTOVOCE_FLATTEN void write(Range bins, Index c, const Vec& level) {
    const Number* y = output(c);
    for (Index t = 0; t < frames_; ++t) {
      std::complex<Real>* to = &problem_.dry[c](t, bins.first);
      bins.size == kLanes<Real> ? (y[t] * level).scatter(to, 1, kLanes<Real>)
                                : (y[t] * level).scatter(to, 1, bins.size);
    }
  }

  /// 1/λ, from the series that lie `offset` after the targets' inputs.
  SOTTOVOCE_FLATTEN void weigh(Range targets, Index offset) {
    for (Index t = 0; t < frames_; ++t) {
      Vec power = Vec::Constant(Real(kWpePowerFloor) * static_cast<Real>(targets.size));
      for (Index c = targets.first; c < targets.end(); ++c) power += input(offset + c)[t].power();
      weights_[t] = power.inverse();
    }
  }

  void estimate_filters() {
    std::fill(system_.begin(), system_.end(), Number::constant(0));
    in_pieces({0, frames_}, kWpeTile, [&](Range frames) {
      for (const Pass& pass : passes_) {
        correlate(pass.x, pass.y, weights_.data(), frames, &correlations_[pass.correlations.first],
                  pass.correlations.size);
      }
    });
    for (Index n = 0; n < size_; ++n) {
      system()(n, n).real += Real(kWpeLoading) * (system()(n, n).real + 1);
      for (Index c = 0; c < channels_; ++c) system()(size_ + c, n) = system()(size_ + c, n).conj();
    }
    solve_hermitian(system(), Real(kWpeLoading));
  }

  void subtract_prediction(Range targets) {
    in_pieces({0, frames_}, kWpeTile / 2, [&](Range frames) {
      for (Index c = targets.first; c < targets.end(); ++c) {
        subtract_filtered(input(c), past_.data(), system().row(size_ + c), size_, frames,
                          output(c));
      }
    });
  }

  const WpeProblem<Real>& problem_;
  Index channels_;
  Index frames_;
  Index reach_;  ///< the longest lag
  Index size_;   ///< of x̄
  std::vector<Number> series_;
  std::vector<Vec> weights_;
  std::vector<Number> system_;
  std::vector<const Number*> past_;
  std::vector<Correlation<Real>> correlations_;
  std::vector<Pass> passes_;
};

}  // namespace detail

/// It needs one iteration or more.
template <class Real>
void wpe(const WpeProblem<Real>& problem, const Options& options) {
  const Index bins = problem.dry.front.cols;
  const Index strips = divide_up(bins, kLanes<Real>);
  Team team(std::min(options.threads, strips));
  std::vector<detail::Predictor<Real>> predictors;
  predictors.reserve(team.size());
  for (Index worker = 0; worker < team.size(); ++worker) predictors.emplace_back(problem);
  team.run(strips, [&](Index strip, Index worker) {
    predictors[worker].dereverberate(bins_of<Real>(strip, bins), options.iterations);
    if (worker == 0) options.poll();
  });
}

}  // namespace sottovoce::bss
