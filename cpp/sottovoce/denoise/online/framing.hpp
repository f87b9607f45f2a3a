// A short-time transform with asymmetric windows: a long analysis window resolves the voice's
// harmonics, and a short synthesis window at its recent end keeps the delay to two hops.
#pragma once

#include "sottovoce/core/fft.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

class Framing {
 public:
  /// Frames cross over in `fade` samples, at most a hop. With fewer, the last `hop - fade` samples
  /// of each frame are left unused.
  Framing(const Layout& layout, Index fade, float* work, Memory& memory)
      : hop_(layout.hop),
        fft_(layout.fft, work, memory.fixed),
        analysis_(memory.fixed.array(layout.window)),
        synthesis_(memory.fixed.array(hop_ + fade)),
        overlap_(memory.queued.array(fade)) {}

  void prepare() {
    const Index fade = overlap_.size();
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
    synthesis_.tail(fade) = 1 - synthesis_.head(fade);
    synthesis_ /= analysis_.tail(2 * hop_).head(hop_ + fade);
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
    const Index first = analysis_.size() - 2 * hop_, fade = overlap_.size();
    const auto recent = scale * synthesis_ * signal.segment(first, hop_ + fade);
    out = recent.head(hop_);
    out.head(fade) += overlap_;
    overlap_ = recent.tail(fade);
  }

  /// As `synthesise`, for a frame of zeros.
  void skip(Array& out) {
    out.setZero();
    out.head(overlap_.size()) = overlap_;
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
