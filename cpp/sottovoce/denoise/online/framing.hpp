// A short-time transform with asymmetric windows: a long analysis window resolves the voice's
// harmonics, and a short synthesis window at its recent end keeps the delay to two hops.
#pragma once

#include "sottovoce/core/fft.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

class Framing {
 public:
  Framing(const Layout& layout, float* work, Memory& memory)
      : hop_(layout.hop),
        fft_(layout.fft, work, memory.fixed),
        analysis_(memory.fixed.array(layout.window)),
        synthesis_(memory.fixed.array(2 * hop_)),
        overlap_(memory.queued.array(hop_)) {}

  /// Frames cross over in `fade` samples, by default a hop. With fewer, the last `hop - fade`
  /// samples of each frame are left unused.
  void prepare(Index fade = 0) {
    if (fade == 0) fade = hop_;
    fft_.prepare();
    const auto rise = [](Index i, Index length, float exponent) {
      const float phase = (static_cast<float>(i) + 0.5F) / static_cast<float>(length);
      return std::pow(std::sin(kPi / 2 * phase), exponent);
    };
    const Index length = analysis_.size();
    const Index fall = length / 4;
    for (Index i = 0; i < length - fall; ++i) analysis_[i] = rise(i, length - fall, kRise);
    for (Index i = 0; i < fall; ++i) analysis_[length - 1 - i] = rise(i, fall, kFall);
    // The two windows multiply to one whose halves add up to one.
    for (Index i = 0; i < hop_; ++i) synthesis_[i] = i < fade ? rise(i, fade, 2) : 1;
    synthesis_.tail(hop_) = 1 - synthesis_.head(hop_);
    synthesis_ /= analysis_.tail(2 * hop_);
  }

  void analyse(const Array& history, const Spectrum& out) const {
    Array signal = fft_.signal();
    signal.head(history.size()) = analysis_ * history;
    signal.tail(signal.size() - history.size()).setZero();
    fft_.forward(out);
  }

  /// Overlaps and adds `scale` times a frame. `out` is the hop before the newest.
  void synthesise(const Spectrum& frame, float scale, Array& out) {
    fft_.inverse(frame);
    const Array signal = fft_.signal();
    const auto recent = scale * synthesis_ * signal.segment(analysis_.size() - 2 * hop_, 2 * hop_);
    out = overlap_ + recent.head(hop_);
    overlap_ = recent.tail(hop_);
  }

  /// As `synthesise`, for a frame of zeros.
  void skip(Array& out) {
    out = overlap_;
    overlap_.setZero();
  }

  const Fft& fft() const { return fft_; }

 private:
  // Powers of a sine, for the two slopes of the analysis window.
  static constexpr float kRise = 2.6F;
  static constexpr float kFall = 0.41F;

  Index hop_;
  Fft fft_;
  Array analysis_;
  Array synthesis_;
  Array overlap_;
};

}  // namespace sottovoce::stream
