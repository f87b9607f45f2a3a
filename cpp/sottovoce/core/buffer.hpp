// Owned, aligned storage for the batch solvers. Kernels and the stream never allocate.
#pragma once

#include "sottovoce/core/views.hpp"

namespace sottovoce {

/// `count` zeroed matrices whose rows are padded to whole vectors. Views include the padding.
template <class Real>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Index rows, Index cols) : Buffer(1, rows, cols) {}
  Buffer(Index count, Index rows, Index cols)
      : count_(count),
        rows_(rows),
        cols_(padded<Real>(cols)),
        // A stride that is a large power of two would map every row to the same cache sets.
        stride_(cols_ % 128 == 0 ? cols_ + kLanes<Real> : cols_),
        storage_(Storage::Zero(count * rows * stride_)) {}

  TensorView<Real> tensor() {
    return {{storage_.data(), rows_, cols_, stride_}, count_, rows_ * stride_};
  }
  MatrixView<Real> matrix(Index i = 0) { return tensor()[i]; }
  void fill(Real value) { storage_.setConstant(value); }

 private:
  using Storage = Eigen::Array<Real, Eigen::Dynamic, 1>;

  Index count_ = 0;
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
  Storage storage_;
};

}  // namespace sottovoce
