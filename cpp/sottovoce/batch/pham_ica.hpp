// ICA in each bin on its own, by jointly diagonalising the covariances of short blocks of frames.
#pragma once

#include "sottovoce/batch/strip.hpp"

namespace sottovoce::bss {

/// Added to each block's covariance, whose mean is the identity: a block may be short or silent.
inline constexpr double kBlockFloor = 1e-3;

namespace detail {

/// Pham's rotations have many small sums to make, so here vectors run along bins.
template <class Real>
SOTTOVOCE_FLATTEN void block_covariances(Strip<Real>& strip, Index frames, Index block,
                                         TensorView<Complex<Real>> covariances) {
  const Index size = covariances.front.rows;
  const Vector<Real> share = Vector<Real>::Constant(1 / static_cast<Real>(block));
  in_pieces({0, frames}, block, [&](Range piece) {
    SmallMatrix<Real> sum;
    sum.set_zero(size);
    for (Index t = piece.first; t < piece.end(); ++t) {
      Complex<Real> y[kMaxChannels];
      for (Index i = 0; i < size; ++i) {
        y[i] = strip.across_bins(t, i);
        for (Index j = 0; j <= i; ++j) sum(i, j) = sum(i, j) + y[j].conj_times(y[i]);
      }
    }
    const Matrix<Real> c = covariances[piece.first / block];
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) {
        c(i, j) = sum(i, j) * share;
        c(j, i) = c(i, j).conj();
      }
      c(i, i).real += Real(kBlockFloor);
    }
  });
}

template <class Real>
void scale_to_unit_power(TensorView<Complex<Real>> blocks, Matrix<Real> demixing) {
  for (Index i = 0; i < blocks.front.rows; ++i) {
    Vector<Real> sum = Vector<Real>::Zero();
    for (Index k = 0; k < blocks.count; ++k) sum += blocks[k](i, i).real;
    scale_row(demixing, i,
              Complex<Real>::from_real((static_cast<Real>(blocks.count) / sum).sqrt()));
  }
}

}  // namespace detail

/// Separates the strongest principal components. Each bin's sources come in no particular order.
template <class Real>
void pham_ica(const Problem<Real>& problem, Index block, const Options& options) {
  const Index size = problem.sources;
  const Index count = divide_up(problem.frames(), block);
  Team team(std::min(options.threads, problem.strips()));
  const Index room = 2 * Strip<Real>::size(problem);
  std::vector<Complex<Real>> outputs(team.size() * room);
  std::vector<Complex<Real>> covariances(team.size() * count * size * size);
  team.run(problem.strips(), [&](Index index, Index worker) {
    const TensorView<Complex<Real>> blocks{
        {&covariances[worker * count * size * size], size, size, size}, count, size * size};
    Strip<Real> strip;
    strip.load(problem, index, &outputs[worker * room]);
    strip.whiten();
    detail::block_covariances(strip, problem.frames(), block, blocks);
    for (Index sweep = 0; sweep < options.iterations; ++sweep) {
      pham_sweep(blocks, strip.demixing());
      if (worker == 0) options.poll();
    }
    detail::scale_to_unit_power(blocks, strip.demixing());
    strip.store(problem);
  });
}

}  // namespace sottovoce::bss
