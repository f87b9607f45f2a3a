// Small complex matrices for a vector of bins at once: every lane is its own problem.
#pragma once

#include "sottovoce/core/complex.hpp"
#include "sottovoce/core/views.hpp"

namespace sottovoce::bss {

inline constexpr int kMaxChannels = 8;

/// The noise that each microphone, at unit power, is taken to have. It bounds the demixing matrix
/// in directions where nothing is heard but rounding error.
inline constexpr double kNoiseFloor = 1e-7;

/// Swaps `a` and `b` in the lanes where `key` is positive.
template <class Real>
EIGEN_ALWAYS_INLINE void swap_where(const Vector<Real>& key, Complex<Real>& a, Complex<Real>& b) {
  // Exact for finite values, and vectorised, which Eigen's `select` is not.
  const Vector<Real> swap = key.max(Real(0)).min(Real(1)).ceil();
  const Vector<Real> keep = Real(1) - swap;
  const Complex<Real> old_a = a;
  a = old_a * keep + b * swap;
  b = b * keep + old_a * swap;
}

template <class Real>
using Matrix = MatrixView<Complex<Real>>;

/// Storage for a matrix of up to `kMaxChannels` square. It starts undefined.
template <class Real>
class SmallMatrix {
 public:
  explicit SmallMatrix(Index rows = 0, Index cols = 0) : rows_(rows), cols_(cols) {}
  SmallMatrix(const SmallMatrix& other) { *this = other; }
  /// Copies only the entries in use.
  SmallMatrix& operator=(const SmallMatrix& other) {
    if (this == &other) return *this;
    rows_ = other.rows_;
    cols_ = other.cols_;
    std::copy_n(other.entries_, rows_ * cols_, entries_);
    return *this;
  }

  /// Columns `cols` of the identity.
  static SmallMatrix identity(Index rows, Range cols) {
    SmallMatrix eye(rows, cols.size);
    for (Index r = 0; r < rows; ++r) {
      for (Index c = 0; c < cols.size; ++c) {
        eye(r, c) = Complex<Real>::constant(r == cols.first + c ? 1 : 0);
      }
    }
    return eye;
  }
  static SmallMatrix identity(Index size) { return identity(size, {0, size}); }

  void set_zero(Index size) {
    rows_ = cols_ = size;
    std::fill_n(entries_, size * size, Complex<Real>::constant(0));
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Complex<Real>& operator()(Index r, Index c) { return entries_[r * cols_ + c]; }
  const Complex<Real>& operator()(Index r, Index c) const { return entries_[r * cols_ + c]; }
  Matrix<Real> view() { return {entries_, rows_, cols_, cols_}; }

  SOTTOVOCE_FLATTEN SmallMatrix operator*(const SmallMatrix& right) const {
    SmallMatrix product(rows_, right.cols_);
    for (Index r = 0; r < rows_; ++r) {
      for (Index c = 0; c < right.cols_; ++c) {
        Complex<Real> sum = (*this)(r, 0) * right(0, c);
        for (Index i = 1; i < cols_; ++i) sum.add_product((*this)(r, i), right(i, c));
        product(r, c) = sum;
      }
    }
    return product;
  }

  SmallMatrix adjoint() const {
    SmallMatrix result(cols_, rows_);
    for (Index r = 0; r < rows_; ++r) {
      for (Index c = 0; c < cols_; ++c) result(c, r) = (*this)(r, c).conj();
    }
    return result;
  }

 private:
  Index rows_;
  Index cols_;
  Complex<Real> entries_[kMaxChannels * kMaxChannels];
};

template <class Real>
void scale_row(Matrix<Real> matrix, Index row, const Complex<Real>& factor) {
  for (Index c = 0; c < matrix.cols; ++c) matrix(row, c) = matrix(row, c) * factor;
}

/// b ← a⁻¹ b, by Gaussian elimination with pivoting in each lane. It destroys `a`.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void solve(Matrix<Real> a, Matrix<Real> b) {
  const auto subtract = [](Matrix<Real> m, Index row, const Complex<Real>& factor, Index from) {
    const Complex<Real> negated = -factor;
    for (Index c = 0; c < m.cols; ++c) m(row, c).add_product(negated, m(from, c));
  };
  for (Index i = 0; i < a.rows; ++i) {
    const Matrix<Real> rest = a.cols_in({i + 1, a.cols - i - 1});
    for (Index r = i + 1; r < a.rows; ++r) {
      const Vector<Real> larger = a(r, i).size() - a(i, i).size();
      for (Index c = i; c < a.cols; ++c) swap_where(larger, a(i, c), a(r, c));
      for (Index c = 0; c < b.cols; ++c) swap_where(larger, b(i, c), b(r, c));
    }
    const Complex<Real> inverse_pivot = a(i, i).inverse();
    scale_row(rest, i, inverse_pivot);
    scale_row(b, i, inverse_pivot);
    for (Index r = i + 1; r < a.rows; ++r) {
      subtract(rest, r, a(r, i), i);
      subtract(b, r, a(r, i), i);
    }
  }
  for (Index i = a.rows - 1; i > 0; --i) {
    for (Index r = 0; r < i; ++r) subtract(b, r, a(r, i), i);
  }
}

}  // namespace sottovoce::bss
