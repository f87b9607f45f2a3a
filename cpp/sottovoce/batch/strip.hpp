// What the separation solvers share: their problem, and the state of one vector of bins.
#pragma once

#include <complex>
#include <vector>

#include "sottovoce/core/team.hpp"
#include "sottovoce/kernels/diagonalise.hpp"
#include "sottovoce/kernels/projection.hpp"

namespace sottovoce::bss {

template <class Real>
struct Problem {
  std::vector<StridedView<const std::complex<Real>>> spectra;  ///< [channel](frame, bin)
  Index sources;
  /// out: (bin, row × channel). Rows after the sources' belong to the background.
  MatrixView<std::complex<Real>> demixing;

  Index channels() const { return static_cast<Index>(spectra.size()); }
  Index frames() const { return spectra[0].rows; }
  Index bins() const { return spectra[0].cols; }
  Index strips() const { return divide_up(bins(), kLanes<Real>); }
};

struct Options {
  Index iterations = 50;
  Index threads = 1;
  std::function<void()> poll = [] {};  ///< Called now and then by the caller's thread. May throw.
};

/// Added to an output's power, whose mean is near 1, so that silence has a finite weight.
inline constexpr double kPowerFloor = 1e-6;

template <class Real>
constexpr Range bins_of(Index strip, Index bins) {
  return overlap({0, bins}, {strip * kLanes<Real>, kLanes<Real>});
}

/// 1/variance for each frame and source, and then a column of ones if there is a background.
template <class Real>
class Weights {
 public:
  Weights(Index frames, Index sources, Index channels)
      : cols_(std::min(sources + 1, channels)), values_(frames * cols_, Vector<Real>::Ones()) {}
  explicit Weights(const Problem<Real>& problem)
      : Weights(problem.frames(), problem.sources, problem.channels()) {}

  Vector<Real>& operator()(Index frame, Index source) { return values_[frame * cols_ + source]; }
  MatrixView<const Vector<Real>> view() const {
    return {values_.data(), static_cast<Index>(values_.size()) / cols_, cols_, cols_};
  }

 private:
  Index cols_;
  std::vector<Vector<Real>> values_;
};

/// A vector of bins: their demixing matrices, and the outputs that those give.
template <class Real>
class Strip {
 public:
  /// Starts from the microphones, each brought to unit power in each bin.
  SOTTOVOCE_FLATTEN void load(const Problem<Real>& problem, Index strip) {
    bins_ = bins_of<Real>(strip, problem.bins());
    frames_ = problem.frames();
    demixing_ = SmallMatrix<Real>::identity(problem.channels());
    outputs_.resize(frames_ * channels());
    for (Index c = 0; c < channels(); ++c) {
      gather(problem.spectra[c], c);
      normalise(c);
    }
  }

  Matrix<Real> outputs() { return {outputs_.data(), frames_, channels(), channels()}; }
  Matrix<Real> demixing() { return demixing_.view(); }

  /// Moves on to the principal components, strongest first.
  void whiten() {
    SmallMatrix<Real> covariance;
    weighted_covariances(outputs(), Weights<Real>(frames_, 0, channels()).view(), &covariance);
    improve(whitening(covariance));
  }

  /// Projects every row, `sweeps` times over. The background's rows share the last weights.
  void project(const Weights<Real>& weights, Index sweeps = 1) {
    const Index count = weights.view().cols;
    SmallMatrix<Real> covariances[kMaxChannels];
    weighted_covariances(outputs(), weights.view(), covariances);
    regularise(demixing_, covariances, count);
    auto change = SmallMatrix<Real>::identity(channels());
    for (Index sweep = 0; sweep < sweeps; ++sweep) {
      for (Index k = 0; k < channels(); ++k) {
        bss::project(covariances[std::min(k, count - 1)], k, change);
      }
    }
    improve(change);
  }

  /// Writes the demixing matrices, in the input's units.
  void store(const Problem<Real>& problem) const {
    for (Index r = 0; r < channels(); ++r) {
      for (Index c = 0; c < channels(); ++c) {
        (demixing_(r, c) * gains_[c])
            .scatter(&problem.demixing(bins_.first, r * channels() + c), problem.demixing.stride,
                     bins_.size);
      }
    }
  }

 private:
  Index channels() const { return demixing_.rows(); }

  void improve(const SmallMatrix<Real>& change) {
    transform(change, outputs());
    demixing_ = change * demixing_;
  }

  void gather(StridedView<const std::complex<Real>> spectrum, Index channel) {
    const Matrix<Real> y = outputs();
    const bool contiguous = spectrum.col_stride == 1 && bins_.size == kLanes<Real>;
    for (Index t = 0; t < frames_; ++t) {
      const std::complex<Real>* first = &spectrum(t, bins_.first);
      y(t, channel) = contiguous ? Complex<Real>::gather(first, 1, kLanes<Real>)
                                 : Complex<Real>::gather(first, spectrum.col_stride, bins_.size);
    }
  }

  void normalise(Index channel) {
    using Vec = Vector<Real>;
    const Matrix<Real> y = outputs();
    // Dividing by the peak first keeps the squares in range at any level.
    Vec peak = Vec::Zero();
    for (Index t = 0; t < frames_; ++t) peak = peak.max(y(t, channel).size());
    const Vec over_peak = (peak > 0).select(peak, 1).inverse();
    Vec energy = Vec::Zero();
    for (Index t = 0; t < frames_; ++t) energy += (y(t, channel) * over_peak).power();
    const Vec power = (energy > 0).select(energy / static_cast<Real>(frames_), 1);
    const Vec gain = gains_[channel] = over_peak / power.sqrt();
    for (Index t = 0; t < frames_; ++t) y(t, channel) = y(t, channel) * gain;
  }

  Range bins_;
  Index frames_ = 0;
  std::vector<Complex<Real>> outputs_;
  SmallMatrix<Real> demixing_;
  Vector<Real> gains_[kMaxChannels];
};

/// Every strip of a problem, for the solvers whose source models tie the bins together.
template <class Real>
class Strips {
 public:
  /// With fewer sources than channels, they start as the principal components.
  Strips(const Problem<Real>& problem, Team& team) : problem_(problem), strips_(problem.strips()) {
    team.run(problem.strips(), [&](Index strip, Index /*worker*/) {
      strips_[strip].load(problem, strip);
      if (problem.sources < problem.channels()) strips_[strip].whiten();
    });
  }

  Strip<Real>& operator[](Index strip) { return strips_[strip]; }

  /// Writes one strip's part of `powers`, [source](frame, bin).
  SOTTOVOCE_FLATTEN void write_powers(Index strip, TensorView<Real> powers) {
    const Matrix<Real> y = strips_[strip].outputs();
    for (Index t = 0; t < y.rows; ++t) {
      for (Index k = 0; k < powers.count; ++k) {
        sottovoce::store(&powers[k](t, strip * kLanes<Real>), y(t, k).power() + Real(kPowerFloor));
      }
    }
  }

  void store() const {
    for (const Strip<Real>& strip : strips_) strip.store(problem_);
  }

 private:
  const Problem<Real>& problem_;
  std::vector<Strip<Real>> strips_;
};

}  // namespace sottovoce::bss
