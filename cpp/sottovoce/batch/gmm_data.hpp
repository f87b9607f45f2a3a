// A Gaussian mixture and its points, laid out for the kernels.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "sottovoce/core/buffer.hpp"
#include "sottovoce/core/team.hpp"
#include "sottovoce/gmm/em.hpp"

namespace sottovoce::gmm {

template <class Real>
struct Mixture {
  Real* weights;               ///< (component)
  MatrixView<Real> means;      ///< (component, dimension)
  MatrixView<Real> variances;  ///< (component, dimension)
};

/// The constants that `log_densities` needs, for one set of means.
template <class Real>
class Constants {
 public:
  explicit Constants(MatrixView<const Real> means)
      : means_(means), scales_(means.rows * means.cols), peaks_(means.rows) {}

  Components<Real> of(const Mixture<Real>& mixture) {
    // Plain loops: Eigen's vector functions round otherwise than its scalar ones, and which it
    // uses where depends on an array's address.
    for (Index k = 0; k < means_.rows; ++k) {
      double log_volume = static_cast<double>(means_.cols) * std::log(2 * double{EIGEN_PI});
      for (Index d = 0; d < means_.cols; ++d) {
        log_volume += std::log(mixture.variances(k, d));
        scales()(k, d) = 1 / std::sqrt(Real(2 * EIGEN_LN2) * mixture.variances(k, d));
      }
      peaks_[k] = static_cast<Real>((std::log(mixture.weights[k]) - log_volume / 2) / EIGEN_LN2);
    }
    return {means_, scales(), peaks_.data()};
  }

  /// Log densities become minus the squared distances, each column in units of `unit` times its
  /// standard deviation.
  Components<Real> for_distances(const Eigen::ArrayXd& column_variances, double unit) {
    const Eigen::ArrayXd inverse_units = column_variances.rsqrt() / unit;
    scales().array().rowwise() = inverse_units.cast<Real>().transpose();
    std::fill(peaks_.begin(), peaks_.end(), Real(0));
    return {means_, scales(), peaks_.data()};
  }

 private:
  MatrixView<Real> scales() { return {scales_.data(), means_.rows, means_.cols, means_.cols}; }

  MatrixView<const Real> means_;
  std::vector<Real> scales_;
  std::vector<Real> peaks_;
};

/// Which of `count` points tile `t` holds.
template <class Real>
Range points_of(Index t, Index count) {
  return overlap({0, count}, {t * kTile<Real>, kTile<Real>});
}

/// Tiles in a few runs, which are the threads' tasks. They depend on the data's size alone.
class Chunks {
 public:
  explicit Chunks(Index tiles) : tiles_(tiles) {}

  Index count() const { return std::clamp<Index>(tiles_ / 16 * 2, tiles_ < 8 ? 1 : 2, 32); }
  Range operator[](Index chunk) const { return share(tiles_, count(), chunk); }

 private:
  Index tiles_;
};

struct Columns {
  Eigen::ArrayXd means;
  Eigen::ArrayXd variances;  ///< A constant column gets its square, or 1, to keep floors positive.
};

/// A copy of (point, dimension) data in tiles. The last is filled up with repeats of one point.
template <class Real>
class Tiles {
 public:
  explicit Tiles(StridedView<const Real> points)
      : source_(points),
        storage_(divide_up(points.rows, kTile<Real>), points.cols, kTile<Real>),
        tiles_(storage_.tensor()) {
    pack([](Index point) { return point; });
  }

  /// Puts point `order(i)` in place i.
  template <class Order>
  void pack(const Order& order) {
    for (Index t = 0; t < count(); ++t) {
      const MatrixView<Real> tile = tiles_[t];
      for (Index place = 0; place < kTile<Real>; ++place) {
        const Index point = order(std::min(t * kTile<Real> + place, points() - 1));
        for (Index d = 0; d < tile.rows; ++d) tile(d, place) = source_(point, d);
      }
    }
  }

  Index count() const { return tiles_.count; }
  Index points() const { return source_.rows; }
  Index dimensions() const { return source_.cols; }
  Index filled(Index t) const { return points_of<Real>(t, points()).size; }
  MatrixView<const Real> operator[](Index t) const { return tiles_[t]; }

  Columns columns() const {
    const Eigen::ArrayXd origin = tiles_[0].array().col(0).template cast<double>();
    Eigen::ArrayXd linear = Eigen::ArrayXd::Zero(dimensions());
    Eigen::ArrayXd square = linear;
    for (Index t = 0; t < count(); ++t) {
      for (Index d = 0; d < dimensions(); ++d) {
        Eigen::Array<double, kTile<Real>, 1> offsets;
        for (Index i = 0; i < kTile<Real>; ++i) offsets[i] = tiles_[t](d, i) - origin[d];
        offsets.tail(kTile<Real> - filled(t)).setZero();
        linear[d] += offsets.sum();
        square[d] += offsets.square().sum();
      }
    }
    const auto n = static_cast<double>(points());
    const Eigen::ArrayXd if_constant = (origin == 0).select(1, origin.square());
    return {origin + linear / n,
            (square == 0).select(if_constant, square / n - (linear / n).square())};
  }

 private:
  StridedView<const Real> source_;
  Buffer<Real> storage_;
  TensorView<Real> tiles_;
};

}  // namespace sottovoce::gmm
