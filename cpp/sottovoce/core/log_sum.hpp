// A sum of logarithms that takes a logarithm only when it is read.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "sottovoce/core/vector.hpp"

namespace sottovoce {

/// Σ log(m 2^e) = log Π m + log 2 Σ e, for positive normal values.
template <class Real>
class LogSum {
 public:
  /// How many vectors may be added between two calls of `carry`: each can double the product.
  static constexpr Index kCapacity = 120;

  EIGEN_ALWAYS_INLINE void add(Vector<Real> values) {
    strip_exponents(values);
    product_ *= values;
  }

  EIGEN_ALWAYS_INLINE void carry() { strip_exponents(product_); }

  EIGEN_ALWAYS_INLINE double total() const {
    const Vector<Real> exponents = exponents_.template cast<Real>();
    return (product_.log() + Real(EIGEN_LN2) * exponents).sum();
  }

 private:
  using Signed = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  using Bits = std::make_unsigned_t<Signed>;
  static constexpr unsigned kFractionBits = std::numeric_limits<Real>::digits - 1;
  static constexpr Bits kFraction = (Bits{1} << kFractionBits) - 1;
  static constexpr Bits kBias = std::numeric_limits<Real>::max_exponent - 1;

  /// Leaves `values` in [1, 2). Eigen has no bitwise arrays; the compiler vectorises this loop.
  EIGEN_ALWAYS_INLINE void strip_exponents(Vector<Real>& values) {
    Bits bits[kLanes<Real>];
    std::memcpy(bits, values.data(), sizeof bits);
    SOTTOVOCE_VECTORISE
    for (int lane = 0; lane < kLanes<Real>; ++lane) {
      exponents_[lane] += static_cast<Signed>((bits[lane] >> kFractionBits) - kBias);
      bits[lane] = (bits[lane] & kFraction) | (kBias << kFractionBits);
    }
    std::memcpy(values.data(), bits, sizeof bits);
  }

  Vector<Real> product_ = Vector<Real>::Ones();
  Eigen::Array<Signed, kLanes<Real>, 1> exponents_ = decltype(exponents_)::Zero();
};

}  // namespace sottovoce
