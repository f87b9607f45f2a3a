// Complex numbers for a vector of bins at once, with the real and imaginary parts kept apart.
#pragma once

#include <complex>

#include "sottovoce/core/vector.hpp"

namespace sottovoce {

template <class Real, int Lanes = kLanes<Real>>
struct Complex {
  using Vec = Eigen::Array<Real, Lanes, 1>;

  Vec real;
  Vec imag;

  static Complex from_real(const Vec& value) { return {value, Vec::Zero()}; }
  static Complex constant(Real value) { return from_real(Vec::Constant(value)); }

  /// `count` values, `stride` apart, and zeros in the other lanes.
  EIGEN_ALWAYS_INLINE static Complex gather(const std::complex<Real>* from, Index stride,
                                            Index count) {
    Complex result = constant(0);
    for (Index lane = 0; lane < count; ++lane) {
      result.real[lane] = from[lane * stride].real();
      result.imag[lane] = from[lane * stride].imag();
    }
    return result;
  }
  void scatter(std::complex<Real>* to, Index stride, Index count) const {
    for (Index lane = 0; lane < count; ++lane) to[lane * stride] = {real[lane], imag[lane]};
  }

  Complex broadcast(Index lane) const {
    return {Vec::Constant(real[lane]), Vec::Constant(imag[lane])};
  }

  EIGEN_ALWAYS_INLINE Complex conj() const { return {real, -imag}; }
  EIGEN_ALWAYS_INLINE Vec power() const { return real * real + imag * imag; }
  /// Within √2 of the modulus, and with no square to overflow.
  Vec size() const { return real.abs() + imag.abs(); }

  Complex inverse() const {
    const Vec scale = size().inverse();
    const Complex unit = *this * scale;
    return unit.conj() * (scale / unit.power());
  }

  /// += a b, in four fused multiply-adds.
  EIGEN_ALWAYS_INLINE void add_product(const Complex& a, const Complex& b) {
    real = real + a.real * b.real - a.imag * b.imag;
    imag = imag + a.real * b.imag + a.imag * b.real;
  }
  EIGEN_ALWAYS_INLINE Complex conj_times(const Complex& b) const {
    return {real * b.real + imag * b.imag, real * b.imag - imag * b.real};
  }
  EIGEN_ALWAYS_INLINE Complex operator*(const Complex& b) const {
    return {real * b.real - imag * b.imag, real * b.imag + imag * b.real};
  }
  EIGEN_ALWAYS_INLINE Complex operator*(const Vec& b) const { return {real * b, imag * b}; }
  EIGEN_ALWAYS_INLINE Complex operator+(const Complex& b) const {
    return {real + b.real, imag + b.imag};
  }
  EIGEN_ALWAYS_INLINE Complex operator-(const Complex& b) const { return *this + -b; }
  EIGEN_ALWAYS_INLINE Complex operator-() const { return {-real, -imag}; }
};

}  // namespace sottovoce
