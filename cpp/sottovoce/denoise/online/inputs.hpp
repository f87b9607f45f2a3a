// Gathers the caller's frames into hops: one body channel and the references, at one rate and in
// step with one another.
#pragma once

#include "sottovoce/denoise/online/axes.hpp"
#include "sottovoce/denoise/online/interpolator.hpp"
#include "sottovoce/denoise/online/plan.hpp"

namespace sottovoce::stream {

class Inputs {
 public:
  Inputs(const Layout& layout, const sottovoce_sensors& sensors, Memory& memory)
      : layout_(layout),
        axes_(sensors.axes, sensors.body_rate, memory),
        interpolator_(sensors.body_rate, static_cast<int>(layout.rate), memory),
        body_wait_(std::max<Index>(sensors.air_delay - interpolator_.delay(), 0)),
        air_wait_(std::max<Index>(interpolator_.delay() - sensors.air_delay, 0)),
        body_(memory.queued.array(layout.hop + body_wait_)),
        air_(memory.queued.matrix(
            layout.references, divide_up(layout.hop + air_wait_, kWidestLanes) * kWidestLanes)) {}

  void prepare() { interpolator_.prepare(); }

  Index axes() const { return axes_.count(); }
  std::size_t body_frames(std::size_t count) const { return interpolator_.due(count); }

  /// The samples by which a channel is held back.
  Index delay(wearer::Primary channel) const {
    return channel == wearer::Primary::kBody ? body_wait_ + interpolator_.delay() : air_wait_;
  }

  /// Puts `frames` of the references at `place` in the hop, with the body's frames from
  /// `body_frame`, which it moves on.
  void take(const sottovoce_input& body, Index& body_frame, const sottovoce_input& air,
            Range frames, Index place) {
    for (Index r = 0; r < air_.rows; ++r) read(air, r, frames, &air_(r, air_wait_ + place));
    float* const to = &body_[body_wait_ + place];
    if (axes() == 1 && !interpolator_.is_needed()) {
      read(body, 0, {body_frame, frames.size}, to);
      body_frame += frames.size;
      return;
    }
    const auto next = [&] {
      Axes::Frame frame = Axes::Frame::Zero();
      for (Index axis = 0; axis < axes(); ++axis) read(body, axis, {body_frame, 1}, &frame[axis]);
      ++body_frame;
      return axes_.combine(frame);
    };
    for (Index i = 0; i < frames.size; ++i) {
      to[i] = interpolator_.is_needed() ? interpolator_.step(next) : next();
    }
  }

  Array body() { return {body_.data(), layout_.hop}; }
  MatrixView<float> air() const { return air_.cols_in({0, layout_.hop}); }

  void end_hop(float voice, bool frozen) {
    axes_.learn(voice, frozen ? 0 : layout_.step(Axes::kSeconds));
    advance(body_, layout_.hop);
    for (Index r = 0; r < air_.rows; ++r) {
      Array reference = row(air_, r);
      advance(reference, layout_.hop);
    }
  }

 private:
  const Layout& layout_;
  Axes axes_;
  Interpolator interpolator_;
  Index body_wait_, air_wait_;
  Array body_;
  MatrixView<float> air_;
};

}  // namespace sottovoce::stream
