// Arrays cut from memory that the caller owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sottovoce/core/views.hpp"

namespace sottovoce {

/// The widest vector of any processor, so that a saved state has one layout on all of them.
inline constexpr Index kWidestLanes = 16;
inline constexpr std::size_t kAlignment = kWidestLanes * sizeof(float);

using Array = Eigen::Map<Eigen::ArrayXf, Eigen::AlignedMax>;

struct Spectrum {
  Array re;
  Array im;

  auto power() const { return re.square() + im.square(); }
  Spectrum head(Index bins) { return {{re.data(), bins}, {im.data(), bins}}; }
};

/// Hands out consecutive pieces of a block. With no block, it only measures what they need.
class Arena {
 public:
  Arena() = default;
  explicit Arena(std::byte* block) : block_(block) {}

  /// For a block of any alignment, which must be `kAlignment - 1` bytes larger than is measured.
  static Arena within(void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    return Arena(static_cast<std::byte*>(block) + (aligned(address) - address));
  }

  template <class T>
  T* take(Index count = 1) {
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }
  Array array(Index size) { return {take<float>(size), size}; }
  Spectrum spectrum(Index bins) { return {array(bins), array(bins)}; }
  MatrixView<float> matrix(Index rows, Index cols) {
    return {take<float>(rows * cols), rows, cols, cols};
  }

  /// From now on, what is taken is set to zero.
  Arena& zeroing() {
    zeroing_ = true;
    return *this;
  }

  std::byte* data() const { return block_; }
  std::size_t size() const { return size_; }
  void clear() const { std::memset(block_, 0, size_); }

  static constexpr std::size_t aligned(std::size_t size) {
    return (size + kAlignment - 1) / kAlignment * kAlignment;
  }

 private:
  // Inlined in every constructor, this would take kilobytes of a device's flash.
  EIGEN_DONT_INLINE void* take_bytes(std::size_t count) {
    const std::size_t start = size_;
    size_ += aligned(count);
    if (block_ == nullptr) return nullptr;
    if (zeroing_) std::memset(block_ + start, 0, size_ - start);
    return block_ + start;
  }

  std::byte* block_ = nullptr;
  std::size_t size_ = 0;
  bool zeroing_ = false;
};

inline Array row(MatrixView<float> matrix, Index r) { return {matrix.row(r), matrix.cols}; }

/// Drops the oldest `count` samples of `history` and returns the room that this leaves at its end.
inline auto advance(Array& history, Index count) {
  std::memmove(history.data(), history.data() + count, (history.size() - count) * sizeof(float));
  return history.tail(count);
}

}  // namespace sottovoce
