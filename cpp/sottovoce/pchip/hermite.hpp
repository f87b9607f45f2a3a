// Piecewise cubic Hermite interpolation that keeps the data's shape (Fritsch and Carlson).
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "sottovoce/core/views.hpp"

namespace sottovoce::pchip {

/// What a query beyond the first or last knot gives.
enum class Outside : std::uint8_t { kHold, kExtrapolate, kNan };

/// A curve from one knot on, in t = (x - knot) / width. The last knot has a cubic too, which
/// continues the one before it, so that every knot gives back its value exactly.
template <class Real>
struct Cubic {
  Real c0, c1, c2, c3;

  Real operator()(Real t) const { return c0 + t * (c1 + t * (c2 + t * c3)); }
};

template <class Real>
struct Knots {
  const Real* x;
  const Real* inverse_widths;  ///< of the interval after each knot; the last is repeated
  Index count;

  Real width(Index i) const { return x[i + 1] - x[i]; }
  Real position(Index i, Real query) const { return (query - x[i]) * inverse_widths[i]; }

  /// The last knot that is not above `query`, or the first knot.
  Index before(Real query) const { return std::upper_bound(x + 1, x + count, query) - x - 1; }
};

namespace detail {

/// A weighted harmonic mean of the secants `m` of two intervals of widths `h`, or 0 at an extremum.
template <class Real>
Real inner_slope(Real h0, Real h1, Real m0, Real m1) {
  const Real common_sign = std::copysign(Real(0.5), m0) + std::copysign(Real(0.5), m1);
  const Real w0 = 2 * h1 + h0;
  const Real w1 = h1 + 2 * h0;
  const Real sum = w0 * std::abs(m1) + w1 * std::abs(m0) + std::numeric_limits<Real>::min();
  return common_sign * std::abs(m0) * ((w0 + w1) * std::abs(m1) / sum);
}

/// The slope of the parabola through the last three knots, limited so as not to overshoot.
/// Interval 0 is the outer one.
template <class Real>
Real end_slope(Real h0, Real h1, Real m0, Real m1) {
  const Real slope = ((2 * h0 + h1) * m0 - h0 * m1) / (h0 + h1);
  return std::clamp(slope, std::min(Real(0), 3 * m0), std::max(Real(0), 3 * m0));
}

}  // namespace detail

/// Writes a cubic for each knot. `slopes` is scratch, with an element for each knot.
template <class Real>
void fit(const Knots<Real>& knots, const Real* y, Real* __restrict slopes,
         Cubic<Real>* __restrict cubics) {
  const Index last = knots.count - 1;
  const auto secant = [&](Index i) { return (y[i + 1] - y[i]) * knots.inverse_widths[i]; };
  const auto end_slope = [&](Index outer, Index inner) {
    return detail::end_slope(knots.width(outer), knots.width(inner), secant(outer), secant(inner));
  };
  slopes[0] = end_slope(0, std::min<Index>(1, last - 1));
  for (Index i = 1; i < last; ++i) {
    slopes[i] = detail::inner_slope(knots.width(i - 1), knots.width(i), secant(i - 1), secant(i));
  }
  slopes[last] = end_slope(last - 1, std::max<Index>(last - 2, 0));

  for (Index i = 0; i < last; ++i) {
    const Real rise = y[i + 1] - y[i];
    const Real start = slopes[i] * knots.width(i);
    const Real end = slopes[i + 1] * knots.width(i);
    cubics[i] = {y[i], start, 3 * rise - 2 * start - end, start + end - 2 * rise};
  }
  const Cubic<Real>& before = cubics[last - 1];
  cubics[last] = {y[last], slopes[last] * knots.width(last - 1), before.c2 + 3 * before.c3,
                  before.c3};
}

/// A few queries, placed among the knots once for any number of curves.
template <class Real>
class Queries {
 public:
  static constexpr Index kCapacity = 128;

  Queries(const Knots<Real>& knots, const Real* queries, Index count, Outside outside)
      : count_(count) {
    const Eigen::Map<const Eigen::Array<Real, Eigen::Dynamic, 1>> given(queries, count);
    const Real low = given.minCoeff();
    const Real high = given.maxCoeff();
    first_ = knots.before(low);
    span_ = knots.before(high) - first_ + 1;

    const Real left = knots.x[0];
    const Real right = knots.x[knots.count - 1];
    if (outside != Outside::kExtrapolate && (low < left || high > right)) {
      for (Index q = 0; q < count; ++q) {
        const Real held = std::clamp(queries[q], left, right);
        const bool missing = outside == Outside::kNan && held != queries[q];
        positions_[q] = missing ? std::numeric_limits<Real>::quiet_NaN() : held;
      }
      queries = positions_;
    }
    locate(knots, queries);
  }

  void evaluate(const Cubic<Real>* cubics, Real* __restrict values) const {
    if (span_ == 1) {
      const Cubic<Real> cubic = cubics[first_];
      for (Index q = 0; q < count_; ++q) values[q] = cubic(positions_[q]);
    } else {
      for (Index q = 0; q < count_; ++q) values[q] = cubics[knots_[q]](positions_[q]);
    }
  }

 private:
  /// Bisects for all queries in step, which needs no branch and overlaps their cache misses.
  /// Sorted queries span few knots, and so take few steps or none.
  void locate(const Knots<Real> knots, const Real* queries) {
    if (span_ == 1) {
      const Real start = knots.x[first_];
      const Real scale = knots.inverse_widths[first_];
      for (Index q = 0; q < count_; ++q) positions_[q] = (queries[q] - start) * scale;
      return;
    }
    std::fill_n(knots_, count_, first_);
    for (Index span = span_; span > 1; span -= span / 2) {
      const Index half = span / 2;
      for (Index q = 0; q < count_; ++q) {
        knots_[q] += half * static_cast<Index>(knots.x[knots_[q] + half] <= queries[q]);
      }
    }
    for (Index q = 0; q < count_; ++q) positions_[q] = knots.position(knots_[q], queries[q]);
  }

  Index count_;
  Index first_;  ///< the lowest knot that any query follows
  Index span_;   ///< how many knots from there on the queries follow
  Index knots_[kCapacity];
  Real positions_[kCapacity];
};

}  // namespace sottovoce::pchip
