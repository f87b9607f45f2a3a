// What the last second and a half says about the noise, whether or not anybody spoke in them.
#pragma once

#include <cstdint>

#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

/// Each statistic is kept in a few spans of time, so that it forgets a glitch completely.
class Background {
 public:
  Background(const Layout& layout, Memory& memory)
      : layout_(layout),
        state_(memory.learned.take<State>()),
        body_(layout, memory),
        air_(layout, memory),
        ratios_(memory.learned.matrix(kSpans, layout.bins)),
        coupling_(memory.learned.array(layout.bins)) {}

  void start(const Array& body, const Array& air) {
    body_.start(body);
    air_.start(air);
    coupling_.setOnes();
  }

  void track_floors(const Array& body, const Array& air) {
    const bool turned = state_->minima.turn(layout_);
    body_.track(body, layout_.step(kLevelSeconds), state_->minima.span(), turned);
    air_.track(air, layout_.step(kLevelSeconds), state_->minima.span(), turned);
  }

  void track_coupling(const Array& body, const Array& air) {
    const bool turned = state_->ratios.turn(layout_);
    const Index span = state_->ratios.span();
    if (turned) row(ratios_, span).setZero(), state_->counts[span] = 0;
    row(ratios_, span) += air / body;
    state_->counts[span] += 1;
    const float count = Eigen::Map<Eigen::Array<float, kSpans, 1>>(state_->counts).sum();
    coupling_ = count / (row(ratios_, 0) + row(ratios_, 1) + row(ratios_, 2) + row(ratios_, 3));
    coupling_ = coupling_.max(1 / kWidestCoupling).min(kWidestCoupling);
  }

  /// A voice that seldom pauses raises the coupling too, but not the ratio of the floors.
  void bound_coupling(float slack) {
    coupling_ =
        coupling_.min(kOverFloors * slack * body_.floor / air_.floor).max(1 / kWidestCoupling);
  }

  /// Each channel's least power.
  const Array& body_floor() const { return body_.floor; }
  const Array& air_floor() const { return air_.floor; }

  /// The noise's power in the body channel over that in the air. Speech raises that ratio, so this
  /// is its harmonic mean, which the pauses decide.
  const Array& coupling() const { return coupling_; }

 private:
  static constexpr Index kSpans = 4;
  static constexpr float kSpanSeconds = 0.4F;
  static constexpr float kWidestCoupling = 1e15F;  // Its product with any power is finite.
  static constexpr float kOverFloors = 0.5F;
  static constexpr float kLevelSeconds = 0.0029F;

  struct Clock {
    float seconds;
    std::uint32_t turns;

    Index span() const { return static_cast<Index>(turns % kSpans); }

    /// Counts a hop, and says whether it begins a span.
    bool turn(const Layout& layout) {
      seconds += layout.hop_seconds();
      if (seconds < kSpanSeconds) return false;
      seconds = 0, ++turns;
      return true;
    }
  };
  struct Floor {
    Floor(const Layout& layout, Memory& memory)
        : level(memory.learned.array(layout.bins)),
          minima(memory.learned.matrix(kSpans, layout.bins)),
          floor(memory.learned.array(layout.bins)) {}

    EIGEN_DONT_INLINE void start(const Array& power) {
      level = floor = power;
      for (Index span = 0; span < kSpans; ++span) row(minima, span) = power;
    }

    EIGEN_DONT_INLINE void track(const Array& power, float step, Index span, bool fresh) {
      level += step * (power - level);
      Array minimum = row(minima, span);
      if (fresh) minimum = level;
      minimum = minimum.min(level);
      floor = row(minima, 0).min(row(minima, 1)).min(row(minima, 2)).min(row(minima, 3));
    }

    Array level;
    MatrixView<float> minima;
    Array floor;
  };
  struct State {
    Clock minima, ratios;
    float counts[kSpans];
  };

  const Layout& layout_;
  State* state_;
  Floor body_;
  Floor air_;
  MatrixView<float> ratios_;
  Array coupling_;
};

}  // namespace sottovoce::stream
