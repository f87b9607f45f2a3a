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

template <Write Mode, int Rows, int Vectors, class Real>
EIGEN_ALWAYS_INLINE void multiply_block(StridedView<const Real> left, MatrixView<const Real> right,
                                        MatrixView<Real> out) {
  constexpr Index kStep = kLanes<Real>;
  Vector<Real> sums[Rows][Vectors];
  SOTTOVOCE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    SOTTOVOCE_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      sums[r][v] = Mode == Write::kAdd ? load(&out(r, v * kStep)) : Vector<Real>::Zero();
    }
  }
  for (Index k = 0; k < left.cols; ++k) {
    Vector<Real> row[Vectors];
    SOTTOVOCE_UNROLL
    for (int v = 0; v < Vectors; ++v) row[v] = load(&right(k, v * kStep));
    SOTTOVOCE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Real scalar = left(r, k);
      SOTTOVOCE_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] += scalar * row[v];
    }
  }
  SOTTOVOCE_UNROLL
  for (int r = 0; r < Rows; ++r) {
    SOTTOVOCE_UNROLL
    for (int v = 0; v < Vectors; ++v) store(&out(r, v * kStep), sums[r][v]);
  }
}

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

/// out = left right, or out += left right.
template <Write Mode, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void multiply(StridedView<const Real> left,
                                                  MatrixView<const Real> right,
                                                  MatrixView<Real> out) {
  in_blocks<kBlockVectors>(out.cols / kLanes<Real>, [&](Index vector, auto vectors) {
    const Range cols{vector * kLanes<Real>, vectors * kLanes<Real>};
    in_blocks<kBlockRows>(out.rows, [&](Index row, auto rows) {
      detail::multiply_block<Mode, decltype(rows)::value, decltype(vectors)::value, Real>(
          left.rows_in({row, rows}), right.cols_in(cols), out.rows_in({row, rows}).cols_in(cols));
    });
  });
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
