// Full-rank spatial covariance analysis (Duong, Vincent and Gribonval, 2010). Each cell is Gaussian
// with covariance Σ = Σ_k v_k R_k. For M channels, u = Σ⁻¹ x and G = u uᴴ - Σ⁻¹, EM is
//
//   v_k += v_k² tr(R_k G) / M        R_k += R_k mean(v_k G) R_k
//
// and source k is v_k R_k u. One cell says little of its variances, so between steps their fourth
// roots are smoothed over the neighbouring frames, bins and sources.
#pragma once

#include "sottovoce/batch/spatial_model.hpp"

namespace sottovoce::bss {

/// The weight of each neighbouring frame, of each neighbouring bin, and of the sources' mean.
struct Smoothing {
  double frames;
  double bins;
  double sources;
};

namespace detail {

/// The power of the noise that each whitened channel is taken to have.
inline constexpr double kFcaNoise = 1e-4;

template <class Real, int Size>
class Fca {
 public:
  using Vec = Vector<Real>;
  using Covariance = Hermitian<Real, Size>;

  Fca(const SpatialModel<Real>& model, TensorView<const Real> variances, Smoothing smoothing)
      : model_(model),
        smoothing_(smoothing),
        x_(model.strips() * model.frames() * model.channels()),
        roots_(model.sources() * (model.frames() + 2), (model.strips() + 2) * kLanes<Real>) {
    for (Index strip = 0; strip < model.strips(); ++strip) {
      model.gather(bins(strip), frame(strip, 0));
      covariances_.push_back(model.template read<Size>(bins(strip)));
    }
    next_roots_ = roots_;
    for (Index k = 0; k < model.sources(); ++k) {
      for (Index t = 0; t < model.frames(); ++t) {
        row(roots(roots_, k, t)) = row(variances[k].row(t)).sqrt().sqrt();
      }
    }
  }

  EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void step(Index strip) {
    std::vector<Covariance>& covariances = covariances_[strip];
    std::vector<Covariance> gradients(model_.sources(), {model_.channels(), 0});
    const Real share = 1 / static_cast<Real>(model_.channels());
    Vec inside = Vec::Zero();  // The lanes past the last bin are its margin.
    std::fill_n(inside.data(), bins(strip).size, 1);
    for (Index t = 0; t < model_.frames(); ++t) {
      Vec v[kMaxChannels];
      Complex<Real> u[Covariance::kCapacity];
      const Covariance precision = explain(strip, t, v, u);
      Covariance gradient = Covariance::outer(model_.channels(), u);
      gradient.add(Vec::Constant(-1), precision);
      for (Index k = 0; k < model_.sources(); ++k) {
        gradients[k].add(v[k], gradient);
        const Vec next = v[k] + share * v[k].square() * covariances[k].dot(gradient);
        store(roots(next_roots_, k, t) + bins(strip).first,
              (inside * next).max(Real(0)).sqrt().sqrt());
      }
    }
    const Vec per_frame = Vec::Constant(1 / static_cast<Real>(model_.frames()));
    for (Index k = 0; k < model_.sources(); ++k) {
      covariances[k].add(per_frame, covariances[k].around(gradients[k]));
      covariances[k] = SpatialModel<Real>::unit_trace(covariances[k]);
    }
  }

  void advance() { std::swap(roots_, next_roots_); }

  EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void finish(Index strip, TensorView<Real> variances,
                                                  TensorView<std::complex<Real>> scores) {
    const Range range = bins(strip);
    for (Index t = 0; t < model_.frames(); ++t) {
      Vec v[kMaxChannels];
      Complex<Real> u[Covariance::kCapacity];
      explain(strip, t, v, u);
      for (Index k = 0; k < model_.sources(); ++k) {
        std::copy_n(v[k].data(), range.size, &variances[k](t, range.first));
      }
      for (Index c = 0; c < model_.channels(); ++c) {
        u[c].scatter(&scores[c](t, range.first), 1, range.size);
      }
    }
    for (Index k = 0; k < model_.sources(); ++k) {
      covariances_[strip][k].scatter(model_.covariances[k].rows_in(range));
    }
  }

 private:
  Range bins(Index strip) const { return bins_of<Real>(strip, model_.bins()); }
  Complex<Real>* frame(Index strip, Index t) {
    return &x_[(strip * model_.frames() + t) * model_.channels()];
  }
  /// A frame's roots, with a margin of zeros on every side.
  Real* roots(Buffer<Real>& buffer, Index k, Index t) const {
    return &buffer.matrix()((t + 1) * model_.sources() + k, kLanes<Real>);
  }
  template <class T>
  auto row(T* first) const {
    return MatrixView<T>{first, 1, model_.bins(), model_.bins()}.array();
  }

  /// Gives a cell's smoothed variances `v` and u = Σ⁻¹ x, and returns Σ⁻¹.
  Covariance explain(Index strip, Index t, Vec* v, Complex<Real>* u) {
    const auto blend = [](double weight, const Vec& before, const Vec& own, const Vec& after) {
      return Vec(Real(1 - 2 * weight) * own + Real(weight) * (before + after));
    };
    const auto across_bins = [&](Index k, Index when) {
      const Real* root = roots(roots_, k, when) + strip * kLanes<Real>;
      return blend(smoothing_.bins, load(root - 1), load(root), load(root + 1));
    };
    Vec total = Vec::Zero();
    for (Index k = 0; k < model_.sources(); ++k) {
      total += v[k] =
          blend(smoothing_.frames, across_bins(k, t - 1), across_bins(k, t), across_bins(k, t + 1));
    }
    total *= Real(smoothing_.sources / static_cast<double>(model_.sources()));
    Covariance covariance(model_.channels(), Real(kFcaNoise));
    for (Index k = 0; k < model_.sources(); ++k) {
      v[k] = (Real(1 - smoothing_.sources) * v[k] + total).square().square();
      covariance.add(v[k], covariances_[strip][k]);
    }
    covariance.invert();
    covariance.times(frame(strip, t), u);
    return covariance;
  }

  const SpatialModel<Real>& model_;
  Smoothing smoothing_;
  std::vector<Complex<Real>> x_;  ///< (strip, frame, channel)
  std::vector<std::vector<Covariance>> covariances_;
  Buffer<Real> roots_;  ///< (frame and source, bin)
  Buffer<Real> next_roots_;
};

}  // namespace detail

/// Improves `variances`, [source](frame, bin), and writes u to `scores`, [channel](frame, bin).
template <class Real, int Size = kAnySize>
void fca(const SpatialModel<Real>& model, TensorView<Real> variances,
         TensorView<std::complex<Real>> scores, Smoothing smoothing, const Options& options) {
  if constexpr (Size == kAnySize) {
    if (model.channels() == 2) return fca<Real, 2>(model, variances, scores, smoothing, options);
  }
  Team team(std::min(options.threads, model.strips()));
  detail::Fca<Real, Size> solver(model, variances, smoothing);
  for (Index iteration = 0; iteration < options.iterations; ++iteration) {
    team.run(model.strips(), [&](Index strip, Index /*worker*/) { solver.step(strip); });
    solver.advance();
    options.poll();
  }
  team.run(model.strips(),
           [&](Index strip, Index /*worker*/) { solver.finish(strip, variances, scores); });
}

}  // namespace sottovoce::bss
