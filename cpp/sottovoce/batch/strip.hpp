// What the separation solvers share: their problem, and the state of one vector of bins.
#pragma once

#include <complex>
#include <vector>

#include "sottovoce/bss/diagonalise.hpp"
#include "sottovoce/bss/frame_passes.hpp"
#include "sottovoce/bss/projection.hpp"
#include "sottovoce/core/buffer.hpp"
#include "sottovoce/core/team.hpp"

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

template <class Real>
constexpr Range bins_of(Index strip, Index bins) {
  return overlap({0, bins}, {strip * kLanes<Real>, kLanes<Real>});
}

/// The same values for every lane, from a buffer that has one.
template <class Real>
TensorView<Real> for_all_lanes(Buffer<Real>& buffer) {
  TensorView<Real> view = buffer.tensor();
  view.front.stride = 0;
  return view;
}

/// A vector of bins: their demixing matrices, a bin to a lane, and each bin's present outputs.
template <class Real>
class Strip {
 public:
  /// How many elements of `storage` one needs. The next as many are prefetched, and must exist.
  static Index size(const Problem<Real>& problem) {
    return padded<Real>(problem.frames()) * problem.channels();
  }

  /// Starts from the microphones, each brought to unit power in each bin.
  void load(const Problem<Real>& problem, Index strip, Complex<Real>* storage) {
    bins_ = bins_of<Real>(strip, problem.bins());
    frames_ = problem.frames();
    demixing_ = SmallMatrix<Real>::identity(problem.channels());
    outputs_ = storage;
    for (Index c = 0; c < channels(); ++c) {
      gather(problem.spectra[c], c);
      gains_[c].setOnes();
      for (Index lane = 0; lane < bins_.size; ++lane) gains_[c][lane] = normalise(lane, c);
    }
  }

  Range bins() const { return bins_; }
  Matrix<Real> demixing() { return demixing_.view(); }
  Matrix<Real> outputs(Index lane) {
    return {&outputs_[lane * rows() * channels()], rows(), channels(), channels()};
  }

  /// One frame of one output, with a bin in each lane.
  EIGEN_ALWAYS_INLINE Complex<Real> across_bins(Index frame, Index channel) {
    auto result = Complex<Real>::constant(0);
    for (Index lane = 0; lane < kLanes<Real>; ++lane) {
      const Complex<Real>& y =
          outputs(std::min(lane, bins_.size - 1))(frame / kLanes<Real>, channel);
      result.real[lane] = y.real[frame % kLanes<Real>];
      result.imag[lane] = y.imag[frame % kLanes<Real>];
    }
    return result;
  }

  void measure(PowerSink<Real> sink) {
    for (Index lane = 0; lane < bins_.size; ++lane) bss::measure(lane, outputs(lane), sink);
  }

  /// Moves on to the principal components, strongest first.
  void whiten() {
    Buffer<Real> ones(1, frames_);
    ones.fill(1);
    SmallMatrix<Real> covariance;
    weighted_covariances(for_all_lanes(ones), &covariance);
    improve(whitening(covariance), {});
  }

  /// Projects every row, `sweeps` times over. The background's rows share the last weights.
  void project(TensorView<const Real> weights, PowerSink<Real> sink, Index sweeps = 1) {
    SmallMatrix<Real> covariances[kMaxChannels];
    weighted_covariances(weights, covariances);
    const SmallMatrix<Real> gram = demixing_ * demixing_.adjoint();
    for (Index k = 0; k < weights.count; ++k) regularise(gram, means(weights[k]), covariances[k]);
    auto change = SmallMatrix<Real>::identity(channels());
    for (Index sweep = 0; sweep < sweeps; ++sweep) {
      for (Index k = 0; k < channels(); ++k) {
        bss::project(covariances[std::min(k, weights.count - 1)], k, change);
      }
    }
    improve(change, sink);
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
  Index rows() const { return divide_up(frames_, kLanes<Real>); }

  void improve(const SmallMatrix<Real>& change, PowerSink<Real> sink) {
    for (Index lane = 0; lane < bins_.size; ++lane) {
      transform(change, lane, outputs(lane), sink, outputs(lane + kLanes<Real>).data);
    }
    demixing_ = change * demixing_;
  }

  void weighted_covariances(TensorView<const Real> weights, SmallMatrix<Real>* v) {
    for (Index k = 0; k < weights.count; ++k) v[k].set_zero(channels());
    for (Index lane = 0; lane < bins_.size; ++lane) {
      add_weighted_products<Real>(outputs(lane),
                                  {weights.front.row(lane), weights.count, frames_, weights.stride},
                                  v, lane);
    }
    const Vector<Real> share = Vector<Real>::Constant(1 / static_cast<Real>(frames_));
    for (Index k = 0; k < weights.count; ++k) {
      for (Index i = 0; i < channels(); ++i) {
        for (Index j = i; j < channels(); ++j) {
          v[k](i, j) = v[k](i, j) * share;
          v[k](j, i) = v[k](i, j).conj();
        }
      }
    }
  }

  SOTTOVOCE_FLATTEN Vector<Real> means(MatrixView<const Real> rows) const {
    const auto mean = [&](Index lane) {
      return Eigen::Map<const Eigen::ArrayX<Real>>(rows.row(lane), frames_).mean();
    };
    Vector<Real> result = Vector<Real>::Constant(mean(0));
    for (Index lane = 1; lane < bins_.size && rows.stride != 0; ++lane) result[lane] = mean(lane);
    return result;
  }

  SOTTOVOCE_FLATTEN void gather(StridedView<const std::complex<Real>> spectrum, Index channel) {
    in_pieces({0, frames_}, kLanes<Real>, [&](Range frames) {
      const Index later = std::min(bins_.end() + kLanes<Real>, spectrum.cols - 1);
      for (Index t = frames.first; t < frames.end(); ++t) fetch_for_later(&spectrum(t, later));
      for (Index lane = 0; lane < bins_.size; ++lane) {
        const std::complex<Real>* first = &spectrum(frames.first, bins_.first + lane);
        // A constant count lets the compiler keep whole vectors in registers.
        outputs(lane)(frames.first / kLanes<Real>, channel) =
            frames.size == kLanes<Real>
                ? Complex<Real>::gather(first, spectrum.row_stride, kLanes<Real>)
                : Complex<Real>::gather(first, spectrum.row_stride, frames.size);
      }
    });
  }

  /// Returns the gain. Dividing by the peak first keeps the squares in range at any level.
  SOTTOVOCE_FLATTEN Real normalise(Index lane, Index channel) {
    using Vec = Vector<Real>;
    const Matrix<Real> y = outputs(lane);
    Vec peak = Vec::Zero();
    for (Index t = 0; t < y.rows; ++t) peak = peak.max(y(t, channel).size());
    if (peak.maxCoeff() < Real(1e8) * std::numeric_limits<Real>::min()) return 1;  // Silent.
    Vec gain = Vec::Constant(1 / peak.maxCoeff());
    Vec energy = Vec::Zero();
    for (Index t = 0; t < y.rows; ++t) energy += (y(t, channel) * gain).power();
    gain *= std::sqrt(static_cast<Real>(frames_) / energy.sum());
    for (Index t = 0; t < y.rows; ++t) y(t, channel) = y(t, channel) * gain;
    return gain[0];
  }

  Range bins_;
  Index frames_ = 0;
  Complex<Real>* outputs_ = nullptr;  ///< [lane](vector of frames, channel)
  SmallMatrix<Real> demixing_;
  Vector<Real> gains_[kMaxChannels];
};

}  // namespace sottovoce::bss
