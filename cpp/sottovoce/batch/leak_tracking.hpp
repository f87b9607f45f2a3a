// Follows sources that move. Fixed filters then leave a leak of each output j in each other output
// k, whose gain c is taken to make a random walk. With r_k the variance of k, in each bin
//
//   c = argmin Σ_τ |y_k - c y_j|² / r_k + λ |c[τ] - c[τ - 1]|²        y_k -= c y_j      y_j += c
//   y_j
//
// This is iterative source steering (Scheibler and Ono, 2020) with a gain for each frame. The
// outputs keep their sum, and c bridges the time in which a source is silent.
#pragma once

#include "sottovoce/batch/guided_ica.hpp"

namespace sottovoce::bss {

namespace detail {

/// Pulls a leak of which nothing is known towards zero.
inline constexpr double kLeakRidge = 1e-3;

template <class Real>
class LeakTracker {
 public:
  using Number = Complex<Real>;
  using Vec = Vector<Real>;

  LeakTracker(TensorView<std::complex<Real>> outputs, Index spread)
      : outputs_(outputs),
        frames_(outputs.front.rows),
        spread_(spread),
        y_(strips() * outputs.count * frames_),
        powers_(outputs.count, frames_, spread + padded<Real>(outputs.front.cols) + spread) {}

  Index strips() const { return divide_up(outputs_.front.cols, kLanes<Real>); }

  void read(Index strip) {
    each_frame(strip, [](Number& y, std::complex<Real>* cells, Index count) {
      y = Number::gather(cells, 1, count);
    });
  }
  void write(Index strip) {
    each_frame(strip, [](Number& y, std::complex<Real>* cells, Index count) {
      y.scatter(cells, 1, count);
    });
  }

  SOTTOVOCE_FLATTEN void measure(Index strip) {
    for (Index k = 0; k < outputs_.count; ++k) {
      for (Index t = 0; t < frames_; ++t) store(power(strip, k, t), output(strip, k)[t].power());
    }
  }

  /// Returns every leak to its own output. `stiffness` is λ, from the strip's first bin on.
  SOTTOVOCE_FLATTEN void steer(Index strip, const Real* stiffness) {
    Vec lambda = Vec::Ones();
    std::copy_n(stiffness + bins(strip).first, bins(strip).size, lambda.data());
    std::vector<Vec> weights(frames_);
    std::vector<Vec> gains(frames_);
    std::vector<Number> leaks(frames_);
    for (Index k = 0; k < outputs_.count; ++k) {
      weigh(strip, k, weights.data());
      for (Index j = 0; j < outputs_.count; ++j) {
        if (j == k) continue;
        return_leak(output(strip, k), output(strip, j), weights.data(), lambda, gains.data(),
                    leaks.data());
      }
    }
  }

 private:
  Range bins(Index strip) const { return bins_of<Real>(strip, outputs_.front.cols); }
  Number* output(Index strip, Index k) { return &y_[(strip * outputs_.count + k) * frames_]; }
  Real* power(Index strip, Index k, Index t) {
    return &powers_.matrix(k)(t, spread_ + strip * kLanes<Real>);
  }

  template <class Visit>
  SOTTOVOCE_FLATTEN void each_frame(Index strip, const Visit& visit) {
    for (Index k = 0; k < outputs_.count; ++k) {
      for (Index t = 0; t < frames_; ++t) {
        visit(output(strip, k)[t], &outputs_[k](t, bins(strip).first), bins(strip).size);
      }
    }
  }

  /// 1/r_k, where r_k is the output's power under a triangle of nearby bins.
  void weigh(Index strip, Index k, Vec* weights) {
    Vec total = Vec::Zero();
    for (Index t = 0; t < frames_; ++t) {
      const Real* centre = power(strip, k, t);
      Vec box = load(centre);
      Vec triangle = box;
      for (Index distance = 1; distance <= spread_; ++distance) {
        box += load(centre - distance) + load(centre + distance);
        triangle += box;
      }
      total += weights[t] = triangle;
    }
    const Vec floor = total * Real(kVarianceFloor / static_cast<double>(frames_)) + Real(1e-12);
    const auto area = static_cast<Real>((spread_ + 1) * (spread_ + 1));
    for (Index t = 0; t < frames_; ++t) weights[t] = area / (weights[t] + floor);
  }

  /// Solves for c by an information filter forwards and Rauch's smoother backwards.
  void return_leak(Number* to, Number* from, const Vec* weights, const Vec& lambda, Vec* gains,
                   Number* leaks) const {
    Vec precision = Vec::Zero();
    Number information = Number::constant(0);
    for (Index t = 0; t < frames_; ++t) {
      precision += weights[t] * from[t].power() + Real(kLeakRidge);
      information = information + from[t].conj_times(to[t]) * weights[t];
      const Vec tie = t + 1 < frames_ ? lambda : Vec::Zero();
      const Vec inverse = (precision + tie).inverse();
      leaks[t] = information * inverse;
      gains[t] = tie * inverse;
      precision *= gains[t];
      information = information * gains[t];
    }
    Number c = Number::constant(0);
    for (Index t = frames_ - 1; t >= 0; --t) {
      c = leaks[t] + c * gains[t];
      const Number leak = c * from[t];
      to[t] = to[t] - leak;
      from[t] = from[t] + leak;
    }
  }

  TensorView<std::complex<Real>> outputs_;
  Index frames_;
  Index spread_;
  std::vector<Number> y_;  ///< (strip, output, frame)
  Buffer<Real> powers_;    ///< [output](frame, bin), with `spread_` zeros on either side
};

}  // namespace detail

/// Improves `outputs`, [source](frame, bin), all as one microphone hears them and near unit level.
/// `stiffness` is λ for each bin.
template <class Real>
void track_leaks(TensorView<std::complex<Real>> outputs, const Real* stiffness, Index spread,
                 const Options& options) {
  detail::LeakTracker<Real> tracker(outputs, spread);
  Team team(std::min(options.threads, tracker.strips()));
  const auto each_strip = [&](const auto& work) {
    team.run(tracker.strips(), [&](Index strip, Index /*worker*/) { work(strip); });
    options.poll();
  };
  each_strip([&](Index strip) { tracker.read(strip); });
  for (Index iteration = 0; iteration < options.iterations; ++iteration) {
    each_strip([&](Index strip) { tracker.measure(strip); });
    each_strip([&](Index strip) { tracker.steer(strip, stiffness); });
  }
  each_strip([&](Index strip) { tracker.write(strip); });
}

}  // namespace sottovoce::bss
