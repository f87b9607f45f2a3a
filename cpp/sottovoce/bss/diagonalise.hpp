// Diagonalising Hermitian matrices a pair of rows at a time: one matrix by Jacobi's rotations, or
// many at once by those of Pham, Servière and Boumaraf.
#pragma once

#include "sottovoce/bss/bin_algebra.hpp"

namespace sottovoce::bss {

/// The least that w_ij w_ji - 1 may be. At 0 the pair cannot be told apart.
inline constexpr double kPairGuard = 1e-4;

/// The identity, but for rows and columns `i` and `j`.
template <class Real>
struct Rotation {
  Index i, j;
  Complex<Real> ii, ij, ji, jj;

  /// m ← R m
  EIGEN_ALWAYS_INLINE void apply(Matrix<Real> m) const {
    for (Index c = 0; c < m.cols; ++c) mix(m(i, c), m(j, c));
  }

  /// c ← R c Rᴴ, for a Hermitian c.
  EIGEN_ALWAYS_INLINE void apply_to_both_sides(Matrix<Real> c) const {
    apply(c);
    for (const Index r : {i, j}) {
      Complex<Real> left = c(r, i).conj();
      Complex<Real> right = c(r, j).conj();
      mix(left, right);
      c(r, i) = left.conj();
      c(r, j) = right.conj();
    }
    for (Index r = 0; r < c.rows; ++r) {
      c(r, i) = c(i, r).conj();
      c(r, j) = c(j, r).conj();
    }
  }

 private:
  EIGEN_ALWAYS_INLINE void mix(Complex<Real>& first, Complex<Real>& second) const {
    const Complex<Real> old_first = first;
    first = ii * first;
    first.add_product(ij, second);
    second = jj * second;
    second.add_product(ji, old_first);
  }
};

/// Makes c_ij zero, and leaves the larger eigenvalue at `i`.
template <class Real>
Rotation<Real> jacobi_rotation(Matrix<Real> c, Index i, Index j) {
  using Vec = Vector<Real>;
  const Vec gap = (c(i, i).real - c(j, j).real) / 2;
  const Vec lead = gap.abs() + (gap.square() + c(i, j).power()).sqrt() + Real(1e-15);
  const Vec scale = (lead.square() + c(i, j).power()).sqrt().inverse();
  // The first row is the conjugate of that eigenvector, in whichever form does not cancel.
  Complex<Real> first = Complex<Real>::from_real(lead * scale);
  Complex<Real> second = c(i, j) * scale;
  Complex<Real> other_first = second.conj();
  Complex<Real> other_second = first;
  swap_where<Real>(-gap, first, other_first);
  swap_where<Real>(-gap, second, other_second);
  return {i, j, first, second, -second.conj(), first.conj()};
}

/// The matrix that turns `covariance` into the identity, with the strongest component first.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN SmallMatrix<Real> whitening(SmallMatrix<Real> covariance) {
  const Index size = covariance.rows();
  auto result = SmallMatrix<Real>::identity(size);
  for (Index sweep = 0; sweep < (size == 2 ? 1 : 4 + size / 2); ++sweep) {
    for (Index i = 0; i < size; ++i) {
      for (Index j = i + 1; j < size; ++j) {
        const Rotation<Real> rotation = jacobi_rotation(covariance.view(), i, j);
        rotation.apply_to_both_sides(covariance.view());
        rotation.apply(result.view());
      }
    }
  }
  for (Index i = 0; i < size; ++i) {
    const Vector<Real> deviation = covariance(i, i).real.max(Real(kNoiseFloor)).sqrt();
    scale_row(result.view(), i, Complex<Real>::from_real(deviation.inverse()));
  }
  return result;
}

/// Lowers Σ_k log det diag(C_k) - log det C_k over the covariances C_k of the `blocks`:
///
///   g_ij = mean(C_ij / C_ii)    w_ij = mean(C_jj / C_ii)
///   [[w_ij, 1], [1, w_ji]] [h_ij, conj(h_ji)]ᵀ = [g_ij, conj(g_ji)]ᵀ
///   p = h_ij h_ji    t = 1 + p - conj(p)    R = I - 2 / (t + √(t² - 4p)) [[0, h_ij], [h_ji, 0]]
template <class Real>
EIGEN_ALWAYS_INLINE Rotation<Real> pham_rotation(TensorView<Complex<Real>> blocks, Index i,
                                                 Index j) {
  using Vec = Vector<Real>;
  using Number = Complex<Real>;
  const Real share = 1 / static_cast<Real>(blocks.count);
  Number g_ij = Number::constant(0);
  Number g_ji = Number::constant(0);
  Vec w_ij = Vec::Zero();
  Vec w_ji = Vec::Zero();
  for (Index k = 0; k < blocks.count; ++k) {
    const Matrix<Real> c = blocks[k];
    const Vec over_ii = share / c(i, i).real;
    const Vec over_jj = share / c(j, j).real;
    g_ij = g_ij + c(i, j) * over_ii;
    g_ji = g_ji + c(j, i) * over_jj;
    w_ij += c(j, j).real * over_ii;
    w_ji += c(i, i).real * over_jj;
  }
  const Vec over_determinant = (w_ij * w_ji - 1).max(Real(kPairGuard)).inverse();
  const Number h_ij = (g_ij * w_ji - g_ji.conj()) * over_determinant;
  const Number h_ji = (g_ji * w_ij - g_ij.conj()) * over_determinant;
  const Number one = Number::constant(1);
  const Number p = h_ij * h_ji;
  const Number t = one + p - p.conj();
  const Vec root = ((t * t).real - 4 * p.real).max(Real(0)).sqrt();  // t² - 4p is real.
  const Number step = Number::constant(-2) * (t + Number::from_real(root)).inverse();
  return {i, j, one, step * h_ij, step * h_ji, one};
}

/// One of Pham's rotations for each pair, applied to the `blocks` and to the rows of `demixing`.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void pham_sweep(TensorView<Complex<Real>> blocks,
                                                    Matrix<Real> demixing) {
  for (Index i = 0; i < blocks.front.rows; ++i) {
    for (Index j = i + 1; j < blocks.front.rows; ++j) {
      const Rotation<Real> rotation = pham_rotation(blocks, i, j);
      for (Index k = 0; k < blocks.count; ++k) rotation.apply_to_both_sides(blocks[k]);
      rotation.apply(demixing);
    }
  }
}

}  // namespace sottovoce::bss
