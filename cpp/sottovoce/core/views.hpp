// Non-owning windows on arrays. They are as cheap to copy as a pointer, and as shallow.
#pragma once

#include <algorithm>
#include <type_traits>

#include "sottovoce/core/vector.hpp"

namespace sottovoce {

/// The indices [first, first + size).
struct Range {
  Index first = 0;
  Index size = 0;

  constexpr Index end() const { return first + size; }
};

constexpr Range overlap(Range a, Range b) {
  const Index first = std::clamp(b.first, a.first, a.end());
  return {first, std::clamp(b.end(), first, a.end()) - first};
}

/// Calls `visit(piece)` on consecutive pieces of `whole`, each at most `size` long.
template <class Visit>
void in_pieces(Range whole, Index size, const Visit& visit) {
  for (Index first = whole.first; first < whole.end(); first += size) {
    visit(Range{first, std::min(size, whole.end() - first)});
  }
}

/// Rows of contiguous elements, `stride` elements apart: what the kernels work on.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;

  T* row(Index r) const { return data + r * stride; }
  T& operator()(Index r, Index c) const { return row(r)[c]; }
  MatrixView rows_in(Range range) const { return {row(range.first), range.size, cols, stride}; }
  MatrixView cols_in(Range range) const { return {data + range.first, rows, range.size, stride}; }

  /// The same memory, for Eigen's element-wise expressions.
  auto array() const {
    using Plain =
        Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
    return Eigen::Map<Mapped, Eigen::Unaligned, Eigen::OuterStride<>>(data, rows, cols, stride);
  }

  MatrixView<const T> read_only() const { return {data, rows, cols, stride}; }
  operator MatrixView<const T>() const { return read_only(); }
};

/// Matrices of one shape, `stride` elements apart: one for each channel, say.
template <class T>
struct TensorView {
  MatrixView<T> front;
  Index count = 1;
  Index stride = 0;

  MatrixView<T> operator[](Index i) const {
    return {front.data + i * stride, front.rows, front.cols, front.stride};
  }
  TensorView rows_in(Range range) const { return {front.rows_in(range), count, stride}; }
  TensorView cols_in(Range range) const { return {front.cols_in(range), count, stride}; }
  operator TensorView<const T>() const { return {front, count, stride}; }
};

/// A caller's matrix in any layout. Solvers copy it once into the layout that they need.
template <class T>
struct StridedView {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;

  T& operator()(Index r, Index c) const { return data[r * row_stride + c * col_stride]; }
  StridedView transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  StridedView rows_in(Range range) const {
    return {data + range.first * row_stride, range.size, cols, row_stride, col_stride};
  }
  operator StridedView<const T>() const { return {data, rows, cols, row_stride, col_stride}; }
};

template <class T>
StridedView<T> strided(MatrixView<T> matrix) {
  return {matrix.data, matrix.rows, matrix.cols, matrix.stride, 1};
}

/// Copies `from` into the top left of `to`.
template <class From, class To>
void copy(StridedView<From> from, MatrixView<To> to) {
  if (from.col_stride == 1) {
    for (Index r = 0; r < from.rows; ++r) std::copy_n(&from(r, 0), from.cols, to.row(r));
    return;
  }
  constexpr Index kStreams = 8;  // Few enough to stay in cache, however the strides alias.
  in_pieces({0, from.cols}, kStreams, [&](Range cols) {
    for (Index r = 0; r < from.rows; ++r) {
      for (Index c = cols.first; c < cols.end(); ++c) to(r, c) = from(r, c);
    }
  });
}

}  // namespace sottovoce
