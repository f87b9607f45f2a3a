// The transform of a real signal of even length, with no allocation. It is quick if the length is
// a power of two, or three or five times one.
//
// The even and odd samples are the two parts of a complex signal of half the length, which goes
// through Stockham's radix-4 passes. These need no reordering, and the compiler vectorises them.
#pragma once

#include <cmath>
#include <utility>

#include "sottovoce/core/arena.hpp"

// Promises that the next loop's iterations are independent.
#if defined(__clang__)
#define SOTTOVOCE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define SOTTOVOCE_INDEPENDENT _Pragma("GCC ivdep")
#else
#define SOTTOVOCE_INDEPENDENT
#endif

namespace sottovoce {

inline constexpr float kPi = 3.14159265358979F;

class Fft {
 public:
  static constexpr Index work_size(Index size) { return 2 * (size + kWidestLanes); }

  /// `work` holds `work_size(size)` elements, and may be shared with other transforms.
  Fft(Index size, float* work, Arena& tables)
      : half_(size / 2),
        work_(work),
        twiddles_(tables.take<float>(size)),
        turns_(tables.take<float>(size)) {}

  void prepare() {
    float* table = twiddles_;
    Index length = half_;
    for (; length % 4 == 0; length /= 4) {
      for (Index k = 1; k < 4; ++k) table = write_roots(table, length / 4, k, length);
    }
    write_roots(table, length, 1, length);
    write_roots(turns_, half_, 1, 2 * half_);
  }

  /// Where `forward` reads its signal and `inverse` leaves it. Either overwrites it.
  Array signal() const { return {work_, 2 * half_}; }

  /// The first bins of the transform of `signal()`. Returns the one at half the rate.
  float forward(Spectrum out) const {
    const Split packed = buffer(1);
    SOTTOVOCE_INDEPENDENT
    for (Index k = 0; k < half_; ++k) packed.set(k, {work_[2 * k], work_[2 * k + 1]});
    const Split z = transform(packed, buffer(0));
    const Split turns{turns_, turns_ + half_};
    const Split x{out.re.data(), out.im.data()};
    const Index bins = out.re.size();
    x.set(0, {z.re[0] + z.im[0], 0});
    SOTTOVOCE_INDEPENDENT
    for (Index k = 1; k < bins; ++k) {
      const Complex mirrored = z[half_ - k].conj();
      x.set(k, (z[k] + mirrored + (z[k] - mirrored).over_i() * turns[k]) * 0.5F);
    }
    return z.re[0] - z.im[0];
  }

  /// Sets `signal()` from its first bins and the one at half the rate. The others are zero.
  void inverse(const Spectrum& in, float highest = 0) const {
    const Split x = buffer(0);
    const Split z = buffer(1);
    const Split turns{turns_, turns_ + half_};
    std::fill(std::copy_n(in.re.data(), in.re.size(), x.re), x.re + half_, 0.0F);
    std::fill(std::copy_n(in.im.data(), in.im.size(), x.im), x.im + half_, 0.0F);
    // The inverse is the conjugate of the conjugate's transform.
    z.set(0, {x.re[0] + highest, highest - x.re[0]});
    SOTTOVOCE_INDEPENDENT
    for (Index k = 1; k < half_; ++k) {
      const Complex mirrored = x[half_ - k];
      z.set(k, x[k].conj() + mirrored + (x[k].conj() - mirrored).over_i() * turns[k]);
    }
    const Split result = transform(z, x);
    if (result.re != z.re) std::copy_n(result.re, 2 * half_, z.re);
    const float scale = 0.5F / static_cast<float>(half_);
    SOTTOVOCE_INDEPENDENT
    for (Index k = 0; k < half_; ++k) {
      work_[2 * k] = scale * z.re[k];
      work_[2 * k + 1] = -scale * z.im[k];
    }
  }

 private:
  // std::complex checks each product for NaN, which keeps its loops from being vectorised.
  struct Complex {
    float re, im;

    Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
    Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
    Complex operator*(Complex b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
    Complex operator*(float b) const { return {re * b, im * b}; }
    Complex conj() const { return {re, -im}; }
    Complex over_i() const { return {im, -re}; }
  };

  struct Split {
    float* re;
    float* im;

    Complex operator[](Index k) const { return {re[k], im[k]}; }
    void set(Index k, Complex value) const { re[k] = value.re, im[k] = value.im; }
  };

  Split buffer(Index which) const {
    float* const start = work_ + which * (2 * half_ + kWidestLanes);
    return {start, start + half_};
  }

  /// exp(-2πi k power / order) for k below `count`: real parts, then imaginary. Returns their end.
  static float* write_roots(float* table, Index count, Index power, Index order) {
    for (Index k = 0; k < count; ++k) {
      const float angle = -2 * kPi * static_cast<float>(k * power) / static_cast<float>(order);
      table[k] = std::cos(angle);
      table[count + k] = std::sin(angle);
    }
    return table + 2 * count;
  }

  /// Turns `runs` interleaved transforms into four times as many, each of length `count`.
  /// `runs` is a compile-time constant while it is less than a vector.
  template <class Runs>
  static SOTTOVOCE_FLATTEN void pass(Index count, Runs runs, const float* w, Split x, Split y) {
    const Index width = runs;
    const Index quarter = count * runs;
    const auto twiddle = [=](Index power, Index p) {
      return Complex{w[(2 * power - 2) * count + p], w[(2 * power - 1) * count + p]};
    };
    SOTTOVOCE_INDEPENDENT
    for (Index p = 0; p < count; ++p) {
      const Complex w1 = twiddle(1, p), w2 = twiddle(2, p), w3 = twiddle(3, p);
      SOTTOVOCE_INDEPENDENT
      for (Index q = 0; q < width; ++q) {
        const Index from = p * runs + q;
        const Index to = 4 * p * runs + q;
        const Complex a = x[from], b = x[from + quarter];
        const Complex c = x[from + 2 * quarter], d = x[from + 3 * quarter];
        y.set(to, (a + c) + (b + d));
        y.set(to + runs, ((a - c) + (b - d).over_i()) * w1);
        y.set(to + 2 * runs, ((a + c) - (b + d)) * w2);
        y.set(to + 3 * runs, ((a - c) - (b - d).over_i()) * w3);
      }
    }
  }

  /// Finishes `runs` interleaved transforms of length `count` by their definition.
  static Split last_pass(Index count, Index runs, const float* w, Split x, Split y) {
    for (Index j = 0; j < count; ++j) {
      const Split out{y.re + j * runs, y.im + j * runs};
      SOTTOVOCE_INDEPENDENT
      for (Index q = 0; q < runs; ++q) out.set(q, x[q]);
      for (Index i = 1; i < count; ++i) {
        const Complex root{w[i * j % count], w[count + i * j % count]};
        SOTTOVOCE_INDEPENDENT
        for (Index q = 0; q < runs; ++q) out.set(q, out[q] + x[i * runs + q] * root);
      }
    }
    return y;
  }

  /// Returns whichever of the two buffers holds the transform of `x`.
  Split transform(Split x, Split y) const {
    const float* w = twiddles_;
    Index runs = 1;
    for (; half_ % (4 * runs) == 0; runs *= 4, std::swap(x, y)) {
      const Index count = half_ / (4 * runs);
      if (runs == 1) {
        pass(count, std::integral_constant<Index, 1>{}, w, x, y);
      } else if (runs == 4) {
        pass(count, std::integral_constant<Index, 4>{}, w, x, y);
      } else {
        pass(count, runs, w, x, y);
      }
      w += 6 * count;
    }
    if (runs == half_) return x;
    if (2 * runs != half_) return last_pass(half_ / runs, runs, w, x, y);
    SOTTOVOCE_INDEPENDENT
    for (Index q = 0; q < runs; ++q) {
      const Complex a = x[q], b = x[q + runs];
      x.set(q, a + b);
      x.set(q + runs, a - b);
    }
    return x;
  }

  Index half_;
  float* work_;
  float* twiddles_;
  float* turns_;
};

}  // namespace sottovoce
