// Register-blocked products of matrices that are already in cache. Unlike Eigen's, they neither
// pack nor allocate. The dimension that runs along a row of vectors must be padded.
#pragma once

#include "sottovoce/core/views.hpp"

namespace sottovoce {

// The largest block whose sums and operands all fit in registers.
inline constexpr int kBlockRows = 4;
inline constexpr int kBlockVectors = kRegisters == 16 ? 3 : 5;

enum class Write : bool { kAssign, kAdd };

namespace detail {

template <int Rows, int Vectors, class Real, class Finish>
EIGEN_ALWAYS_INLINE void multiply_block(StridedView<const Real> left, MatrixView<const Real> right,
                                        Index row, Index col, Finish& finish) {
  constexpr Index kStep = kLanes<Real>;
  Vector<Real> sums[Rows][Vectors];
  SOTTOVOCE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    SOTTOVOCE_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[r][v] = finish.start(row + r, col + v * kStep);
  }
  for (Index k = 0; k < left.cols; ++k) {
    Vector<Real> vectors[Vectors];
    SOTTOVOCE_UNROLL
    for (int v = 0; v < Vectors; ++v) vectors[v] = load(&right(k, col + v * kStep));
    SOTTOVOCE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Real scalar = left(row + r, k);
      SOTTOVOCE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] += scalar * vectors[v];
    }
  }
  finish(row, col, sums);
}

template <Write Mode, class Real>
struct Store {
  EIGEN_ALWAYS_INLINE Vector<Real> start(Index row, Index col) const {
    return Mode == Write::kAdd ? load(&out(row, col)) : Vector<Real>::Zero();
  }

  template <int Rows, int Vectors>
  EIGEN_ALWAYS_INLINE void operator()(Index row, Index col, Vector<Real> (&sums)[Rows][Vectors]) {
    SOTTOVOCE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      SOTTOVOCE_UNROLL
      for (int v = 0; v < Vectors; ++v) store(&out(row + r, col + v * kLanes<Real>), sums[r][v]);
    }
  }

  MatrixView<Real> out;
};

template <int Rows, int Cols, class Real>
EIGEN_ALWAYS_INLINE void dot_block(MatrixView<const Real> left, MatrixView<const Real> right,
                                   MatrixView<Real> out) {
  Vector<Real> sums[Rows][Cols];
  SOTTOVOCE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    SOTTOVOCE_UNROLL
    for (int c = 0; c < Cols; ++c) sums[r][c].setZero();
  }
  for (Index k = 0; k < left.cols; k += kLanes<Real>) {
    Vector<Real> column[Cols];
    SOTTOVOCE_UNROLL
    for (int c = 0; c < Cols; ++c) column[c] = load(&right(c, k));
    SOTTOVOCE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Vector<Real> vector = load(&left(r, k));
      SOTTOVOCE_UNROLL
      for (int c = 0; c < Cols; ++c) sums[r][c] += vector * column[c];
    }
  }
  SOTTOVOCE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    SOTTOVOCE_UNROLL
    for (int c = 0; c < Cols; ++c) out(r, c) += sums[r][c].sum();
  }
}

}  // namespace detail

/// Forms `left right` block by block. Each vector of sums begins as `finish.start(row, col)`, and
/// each block goes to `finish(row, col, sums)` while it is still in registers.
template <class Real, class Finish>
EIGEN_ALWAYS_INLINE void multiply_into(StridedView<const Real> left, MatrixView<const Real> right,
                                       Finish& finish) {
  in_blocks<kBlockVectors>(right.cols / kLanes<Real>, [&](Index vector, auto vectors) {
    in_blocks<kBlockRows>(left.rows, [&](Index row, auto rows) {
      detail::multiply_block<decltype(rows)::value, decltype(vectors)::value, Real>(
          left, right, row, vector * kLanes<Real>, finish);
    });
  });
}

/// out = left right, or out += left right.
template <Write Mode, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void multiply(StridedView<const Real> left,
                                                  MatrixView<const Real> right,
                                                  MatrixView<Real> out) {
  detail::Store<Mode, Real> finish{out};
  multiply_into(left.rows_in({0, out.rows}), right.cols_in({0, out.cols}), finish);
}

/// out += left rightᵀ
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void add_dot_products(MatrixView<const Real> left,
                                                          MatrixView<const Real> right,
                                                          MatrixView<Real> out) {
  in_blocks<kBlockRows>(out.rows, [&](Index row, auto rows) {
    in_blocks<kBlockVectors>(out.cols, [&](Index col, auto cols) {
      detail::dot_block<decltype(rows)::value, decltype(cols)::value, Real>(
          left.rows_in({row, rows}), right.rows_in({col, cols}),
          out.rows_in({row, rows}).cols_in({col, cols}));
    });
  });
}

}  // namespace sottovoce
