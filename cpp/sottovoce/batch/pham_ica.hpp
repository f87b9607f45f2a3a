// ICA in each bin on its own, by jointly diagonalising the covariances of short blocks of frames.
#pragma once

#include "sottovoce/batch/strip.hpp"

namespace sottovoce::bss {

/// Added to each block's covariance, whose mean is the identity: a block may be short or silent.
inline constexpr double kBlockFloor = 1e-3;

namespace detail {

template <class Real>
SOTTOVOCE_FLATTEN void block_covariances(Matrix<Real> outputs, Index block,
                                         TensorView<Complex<Real>> covariances) {
  const Vector<Real> share = Vector<Real>::Constant(1 / static_cast<Real>(block));
  in_pieces({0, outputs.rows}, block, [&](Range frames) {
    const Matrix<Real> c = covariances[frames.first / block];
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = i; j < c.rows; ++j) {
        auto sum = Complex<Real>::constant(0);
        for (Index t = frames.first; t < frames.end(); ++t) {
          sum.add_product(outputs(t, i), outputs(t, j).conj());
        }
        c(i, j) = sum * share;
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
  std::vector<Strip<Real>> strips(team.size());
  std::vector<Complex<Real>> storage(team.size() * count * size * size);
  team.run(problem.strips(), [&](Index index, Index worker) {
    const TensorView<Complex<Real>> blocks{
        {&storage[worker * count * size * size], size, size, size}, count, size * size};
    Strip<Real>& strip = strips[worker];
    strip.load(problem, index);
    strip.whiten();
    detail::block_covariances(strip.outputs(), block, blocks);
    for (Index sweep = 0; sweep < options.iterations; ++sweep) {
      pham_sweep(blocks, strip.demixing());
      if (worker == 0) options.poll();
    }
    detail::scale_to_unit_power(blocks, strip.demixing());
    strip.store(problem);
  });
}

}  // namespace sottovoce::bss
