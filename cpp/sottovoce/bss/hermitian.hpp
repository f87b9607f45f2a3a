// Hermitian matrices for a vector of bins at once. Only the upper triangle is kept up to date.
#pragma once

#include "sottovoce/bss/bin_algebra.hpp"

namespace sottovoce::bss {

/// A `Size` that is known only at run time. Two microphones get their own, unrolled code.
inline constexpr int kAnySize = 0;

template <class Real, int Size>
class Hermitian {
 public:
  using Number = Complex<Real>;
  static constexpr int kCapacity = Size == kAnySize ? kMaxChannels : Size;

  /// The identity times `diagonal`.
  Hermitian(Index size, Real diagonal) : size_(size) {
    for (Index i = 0; i < this->size(); ++i) {
      for (Index j = 0; j < this->size(); ++j)
        entries_[i][j] = Number::constant(i == j ? diagonal : 0);
    }
  }

  /// x xᴴ
  static Hermitian outer(Index size, const Number* x) {
    Hermitian result(size, 0);
    result.each([&](Index i, Index j) { result.entries_[i][j] = x[j].conj_times(x[i]); });
    return result;
  }

  Index size() const { return Size == kAnySize ? size_ : Size; }
  Number operator()(Index i, Index j) const {
    return i <= j ? entries_[i][j] : entries_[j][i].conj();
  }

  /// From, and to, rows of (bin, row × column).
  void gather(MatrixView<const std::complex<Real>> from) {
    each([&](Index i, Index j) {
      entries_[i][j] = Number::gather(&from(0, i * size() + j), from.stride, from.rows);
    });
  }
  void scatter(MatrixView<std::complex<Real>> to) const {
    for (Index i = 0; i < size(); ++i) {
      for (Index j = 0; j < size(); ++j) {
        (*this)(i, j).scatter(&to(0, i * size() + j), to.stride, to.rows);
      }
    }
  }

  /// += weight other
  void add(const Vector<Real>& weight, const Hermitian& other) {
    each([&](Index i, Index j) {
      entries_[i][j].real += weight * other.entries_[i][j].real;
      if (i != j) entries_[i][j].imag += weight * other.entries_[i][j].imag;
    });
  }

  Vector<Real> trace() const {
    Vector<Real> sum = entries_[0][0].real;
    for (Index i = 1; i < size(); ++i) sum += entries_[i][i].real;
    return sum;
  }

  /// tr(this other)
  Vector<Real> dot(const Hermitian& other) const {
    Vector<Real> diagonal = Vector<Real>::Zero();
    Vector<Real> above = Vector<Real>::Zero();
    each([&](Index i, Index j) {
      (i == j ? diagonal : above) += entries_[i][j].real * other.entries_[i][j].real;
      if (i != j) above += entries_[i][j].imag * other.entries_[i][j].imag;
    });
    return diagonal + 2 * above;
  }

  /// y = this x
  void times(const Number* x, Number* y) const {
    for (Index i = 0; i < size(); ++i) {
      y[i] = (*this)(i, 0) * x[0];
      for (Index j = 1; j < size(); ++j) y[i].add_product((*this)(i, j), x[j]);
    }
  }

  /// this middle this
  Hermitian around(const Hermitian& middle) const {
    Hermitian result(size(), 0);
    for (Index j = 0; j < size(); ++j) {
      Number column[kCapacity];
      Number half[kCapacity];
      for (Index i = 0; i < size(); ++i) column[i] = (*this)(i, j);
      middle.times(column, half);
      times(half, column);
      for (Index i = 0; i <= j; ++i) result.entries_[i][j] = column[i];
      result.entries_[j][j].imag.setZero();
    }
    return result;
  }

  /// Becomes its own inverse, by sweeping each pivot in turn, and returns its old determinant.
  /// It must be positive definite.
  Vector<Real> invert() {
    Vector<Real> determinant = Vector<Real>::Ones();
    for (Index k = 0; k < size(); ++k) {
      determinant *= entries_[k][k].real;
      const Vector<Real> inverse = entries_[k][k].real.inverse();
      each([&](Index i, Index j) {
        if (i != k && j != k) entries_[i][j].add_product((*this)(i, k) * -inverse, (*this)(k, j));
      });
      each([&](Index i, Index j) {
        if (i == k || j == k) entries_[i][j] = entries_[i][j] * inverse;
      });
      entries_[k][k] = Number::from_real(-inverse);
    }
    each([&](Index i, Index j) { entries_[i][j] = -entries_[i][j]; });
    return determinant;
  }

 private:
  template <class Visit>
  EIGEN_ALWAYS_INLINE void each(const Visit& visit) const {
    for (Index i = 0; i < size(); ++i) {
      for (Index j = i; j < size(); ++j) visit(i, j);
    }
  }

  Index size_;
  Number entries_[kCapacity][kCapacity];
};

}  // namespace sottovoce::bss
