// What the network is told about each band. No feature depends on either channel's gain.
//
// The wearer is the source that favours the body channel most, and whose path between the channels
// is least steady. So levels are compared with their own past, and the phase between the channels
// both with its usual value and with its value when the body channel is loud and favoured.
#pragma once

#include "sottovoce/wearer/bands.hpp"

namespace sottovoce::wearer {

inline constexpr int kFeatures = 22;

using Inputs = std::array<Row, kFeatures>;

/// The running statistics behind the features. Zeroed memory is a fresh one.
class alignas(64) Features {
 public:
  /// Takes in a frame that comes `seconds` after the last.
  EIGEN_DONT_INLINE void step(const Observation& seen, Primary primary, float seconds,
                              Inputs& out) {
    const float body_floor = floor_of(seen.body), air_floor = floor_of(seen.air);
    const Row body = seen.body + body_floor, air = seen.air + air_floor;
    const float step = step_of(seconds, kUsualSeconds);
    filled_ += step * (1 - filled_);
    const float usual = step / filled_;  // A plain mean, until there is enough to forget.

    const Row body_level = body_.step(body, usual, seconds, &out[0]);
    const Row air_level = air_.step(air, usual, seconds, &out[4]);
    const Row scale = (body.sqrt() * air.sqrt()).inverse();
    const Row turn_re = seen.cross_re * scale, turn_im = seen.cross_im * scale;
    const auto compare_turn = [&](const Row& re, const Row& im, Row* features) {
      features[0] = 2 * (turn_re * re + turn_im * im);
      features[1] = 2 * (re.square() + im.square()).sqrt();
    };

    const float recent = std::max(step_of(seconds, kRecentSeconds), usual);
    follow(recent_re_, seen.cross_re, recent), follow(recent_im_, seen.cross_im, recent);
    follow(body_.recent, body, recent), follow(air_.recent, air, recent);
    const Row recent_scale = (body_.recent.sqrt() * air_.recent.sqrt()).inverse();
    out[8] = 2 * ((recent_re_ * recent_scale).square() + (recent_im_ * recent_scale).square()) - 1;

    compare_turn(usual_re_, usual_im_, &out[9]);
    follow(usual_re_, turn_re, usual), follow(usual_im_, turn_im, usual);

    // Bounded, so that one knock cannot outweigh seconds of speech.
    const Row favour =
        (body_level - body_.usual - (air_level - air_.usual) / 2).max(-4.0F).min(3.0F).exp();
    const float slow = step_of(seconds, kFavouredSeconds);
    follow(favour_, favour, slow);
    const Row favoured = slow * favour / favour_;
    compare_turn(favoured_re_, favoured_im_, &out[11]);
    follow(favoured_re_, turn_re, favoured), follow(favoured_im_, turn_im, favoured);
    follow(favoured_ratio_, body_level - air_level, favoured);
    follow(favoured_level_, body_level, favoured);
    out[13] = bounded(body_level - air_level - favoured_ratio_);
    out[14] = bounded(body_level - favoured_level_);
    out[15].setConstant(1 - filled_);
    out[16].setConstant(seconds / kBriskSeconds - 1);

    const Row& own = primary == Primary::kBody ? body : air;
    const float floor = primary == Primary::kBody ? body_floor : air_floor;
    const Row estimate = seen.estimate + floor;
    out[17] = 2 * bounded((estimate / own).log());
    out[18] = (seen.overlap + floor) / (estimate.sqrt() * own.sqrt()) - 1;
    follow(usual_change_, out[17], usual);
    out[19] = usual_change_;
    out[20] = seen.hints[0];
    out[21] = seen.hints[1];
  }

 private:
  static constexpr float kBriskSeconds = 0.016F;
  static constexpr float kRecentSeconds = 0.05F;
  static constexpr float kUsualSeconds = 2;
  static constexpr float kFavouredSeconds = 8;

  static float step_of(float seconds, float span) { return seconds / (seconds + span); }

  /// An empty band looks the same whether it is absent, digitally silent or merely filtered away.
  static float floor_of(const Row& power) { return 1e-8F * power.mean() + 1e-20F; }

  /// A difference of natural logarithms of power, brought near 1.
  template <class Levels>
  static Row bounded(const Levels& difference) {
    return (0.25F * difference).max(-4.0F).min(4.0F);
  }

  template <class Value, class Step>
  static void follow(Row& mean, const Value& value, const Step& step) {
    mean += step * (value - mean);
  }

  struct Channel {
    Row usual, floor, recent;

    /// Writes four features, and returns the level.
    EIGEN_DONT_INLINE Row step(const Row& power, float usual_step, float seconds, Row* features) {
      constexpr float kDeepest = 16;  // Digital silence must not be remembered for long.
      Row level = power.log();
      follow(usual, level, usual_step);
      usual = usual.max(level - kDeepest);
      const Row above = level - floor;
      floor += std::max(step_of(seconds, kRecentSeconds), usual_step) * above.min(0.0F) +
               usual_step * above.max(0.0F);
      floor = floor.max(usual - kDeepest);

      features[0] = bounded(level - usual);
      features[1] = bounded(level - floor);
      features[2] = bounded(usual - usual.head<48>().mean());
      constexpr int kInner = kBands - 4;
      const auto at = [&](int first) { return level.segment<kInner>(first); };
      features[3].setZero();
      features[3].segment<kInner>(2) = 2 * at(2) - (at(0) + at(1) + at(3) + at(4)) / 2;
      features[3] = bounded(features[3]);
      return level;
    }
  };

  Channel body_, air_;
  Row recent_re_, recent_im_;
  Row usual_re_, usual_im_;
  Row favour_, favoured_re_, favoured_im_, favoured_ratio_, favoured_level_;
  Row usual_change_;
  float filled_;
};

}  // namespace sottovoce::wearer
