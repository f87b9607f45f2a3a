// One SIMD register as a fixed-size Eigen array, so that one source serves every instruction set.
#pragma once

#include <Eigen/Core>
#include <type_traits>

namespace sottovoce {

using Index = Eigen::Index;

#if defined(EIGEN_VECTORIZE_AVX512) || defined(SOTTOVOCE_WIDEST_VECTORS)
inline constexpr int kVectorBytes = 64;
#elif defined(EIGEN_VECTORIZE_AVX)
inline constexpr int kVectorBytes = 32;
#elif defined(EIGEN_VECTORIZE)
inline constexpr int kVectorBytes = 16;
#else
inline constexpr int kVectorBytes = 0;  // A microcontroller: every vector has one lane.
#endif

#if defined(__x86_64__) || defined(_M_X64)
inline constexpr int kRegisters = kVectorBytes == 64 ? 32 : 16;
#else
inline constexpr int kRegisters = 32;
#endif

template <class Real>
inline constexpr int kLanes = kVectorBytes == 0 ? 1 : kVectorBytes / static_cast<int>(sizeof(Real));

/// Multiply by a plain scalar, `sum += scalar * vector`: `Vector::Constant` spills on NEON.
template <class Real>
using Vector = Eigen::Array<Real, kLanes<Real>, 1>;

template <class Real>
EIGEN_ALWAYS_INLINE Vector<Real> load(const Real* from) {
  return Eigen::Map<const Vector<Real>>(from);
}

template <class Real, class Expression>
EIGEN_ALWAYS_INLINE void store(Real* to, const Expression& value) {
  Eigen::Map<Vector<Real>>{to} = value;
}

/// Asks for a cache line. GCC deletes calls of Eigen's `prefetch`, as having no effect.
EIGEN_ALWAYS_INLINE void fetch_for_later([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address, 0, 2);
#endif
}

constexpr Index divide_up(Index count, Index by) { return (count + by - 1) / by; }

/// `count` rounded up to whole vectors.
template <class Real>
constexpr Index padded(Index count) {
  return divide_up(count, kLanes<Real>) * kLanes<Real>;
}

/// Calls `block(first, size)` over [0, count) in blocks of `Size`, then of half that, and so on.
/// `size` is a compile-time constant, which lets each block live in registers.
template <int Size, class Block>
EIGEN_ALWAYS_INLINE void in_blocks(Index count, const Block& block, Index first = 0) {
  for (; first + Size <= count; first += Size) block(first, std::integral_constant<int, Size>{});
  if constexpr (Size > 1) in_blocks<(Size + 1) / 2>(count, block, first);
}

}  // namespace sottovoce

// Sums stay in registers only if the loops over them are unrolled and Eigen is wholly inlined,
// which a compiler stops doing by itself in a large translation unit.
#ifdef __GNUC__
#define SOTTOVOCE_UNROLL _Pragma("GCC unroll 32")
#define SOTTOVOCE_FLATTEN __attribute__((flatten))
#else
#define SOTTOVOCE_UNROLL
#define SOTTOVOCE_FLATTEN
#endif

/// Put before a plain loop over lanes. GCC would unroll it first and then fail to vectorise it.
#if defined(__GNUC__) && !defined(__clang__)
#define SOTTOVOCE_VECTORISE _Pragma("GCC unroll 1")
#else
#define SOTTOVOCE_VECTORISE
#endif
