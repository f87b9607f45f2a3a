// Clusters the cells of each bin by direction, with a mixture of complex angular central Gaussians
// (Ito, Araki and Nakatani, 2016). For M channels and z = x / |x|, EM alternates
//
//   γ_k ∝ prior_k / (det R_k q_k^M)      R_k ∝ Σ_τ γ_k z zᴴ / q_k      q_k = zᴴ R_k⁻¹ z
#pragma once

#include "sottovoce/batch/spatial_model.hpp"

namespace sottovoce::bss {

namespace detail {

/// |x|² is taken to be this much greater, so that silence has no direction and no weight.
inline constexpr double kSilentCell = 1e-10;

/// One step of EM on the frames `x`. `posteriors` and `priors` are (frame, source).
template <class Real, int Size>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void cluster(Matrix<Real> x, const Vector<Real>* priors,
                                                 std::vector<Hermitian<Real, Size>>& covariances,
                                                 Vector<Real>* posteriors) {
  using Vec = Vector<Real>;
  const auto sources = static_cast<Index>(covariances.size());
  std::vector<Hermitian<Real, Size>> precisions = covariances;
  Vec scales[kMaxChannels];
  for (Index k = 0; k < sources; ++k) {
    scales[k] = precisions[k].invert().inverse();
    covariances[k] = {x.cols, 0};
  }
  for (Index t = 0; t < x.rows; ++t, priors += sources, posteriors += sources) {
    const auto outer = Hermitian<Real, Size>::outer(x.cols, x.row(t));
    const Vec power = outer.trace() + Real(kSilentCell);
    Vec closeness[kMaxChannels];  // 1 / (q |x|²)
    Vec total = Vec::Zero();
    for (Index k = 0; k < sources; ++k) {
      closeness[k] = (precisions[k].dot(outer) + Real(kSilentCell)).inverse();
      Vec likelihood = scales[k] * priors[k];
      for (Index c = 0; c < outer.size(); ++c) likelihood *= closeness[k] * power;
      total += posteriors[k] = likelihood;
    }
    total = (total + std::numeric_limits<Real>::min()).inverse();
    for (Index k = 0; k < sources; ++k) {
      posteriors[k] *= total;
      covariances[k].add(posteriors[k] * closeness[k], outer);
    }
  }
  for (auto& covariance : covariances) covariance = SpatialModel<Real>::unit_trace(covariance);
}

}  // namespace detail

/// `shares`, [source](frame, bin), hold the priors and receive the last step's posteriors.
template <class Real, int Size = kAnySize>
void cacgmm(const SpatialModel<Real>& model, TensorView<Real> shares, const Options& options) {
  if constexpr (Size == kAnySize) {
    if (model.channels() == 2) return cacgmm<Real, 2>(model, shares, options);
  }
  Team team(std::min(options.threads, model.strips()));
  team.run(model.strips(), [&](Index strip, Index worker) {
    const Range bins = bins_of<Real>(strip, model.bins());
    std::vector<Complex<Real>> x(model.frames() * model.channels());
    model.gather(bins, x.data());
    std::vector<Vector<Real>> priors(model.frames() * model.sources(), Vector<Real>::Zero());
    const auto cell = [&](Index i) {
      return &shares[i % model.sources()](i / model.sources(), bins.first);
    };
    const auto cells = static_cast<Index>(priors.size());
    for (Index i = 0; i < cells; ++i) std::copy_n(cell(i), bins.size, priors[i].data());

    std::vector<Vector<Real>> posteriors = priors;
    auto covariances = model.template read<Size>(bins);
    for (Index iteration = 0; iteration < options.iterations; ++iteration) {
      detail::cluster<Real, Size>({x.data(), model.frames(), model.channels(), model.channels()},
                                  priors.data(), covariances, posteriors.data());
    }
    for (Index i = 0; i < cells; ++i) std::copy_n(posteriors[i].data(), bins.size, cell(i));
    for (Index k = 0; k < model.sources(); ++k) {
      covariances[k].scatter(model.covariances[k].rows_in(bins));
    }
    if (worker == 0) options.poll();
  });
}

}  // namespace sottovoce::bss
