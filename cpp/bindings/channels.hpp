// Three-dimensional arrays, as a view of each channel.
#pragma once

#include "bindings.hpp"

namespace sottovoce::bindings {

template <class T>
std::vector<StridedView<const T>> strided_views(const AnyArray<T>& array) {
  std::vector<StridedView<const T>> result(array.shape(0));
  for (Index i = 0; i < array.shape(0); ++i) result[i] = strided_view(array, i);
  return result;
}

template <class T>
TensorView<T> tensor_view(DenseArray<T>& array) {
  return {matrix_view(array).rows_in({0, array.shape(1)}), array.shape(0),
          array.shape(1) * array.shape(2)};
}

}  // namespace sottovoce::bindings
