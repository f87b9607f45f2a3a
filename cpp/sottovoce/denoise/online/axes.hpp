// Makes one channel of an accelerometer's axes: the direction in which the voice shakes it.
//
// That is the principal axis of the covariance during speech less the covariance in the pauses. It
// is followed by power iteration, so it turns smoothly and never changes sign.
#pragma once

#include "sottovoce/denoise/online/layout.hpp"
#include "sottovoce/denoise/online/samples.hpp"

namespace sottovoce::stream {

class Axes {
 public:
  using Frame = Eigen::Vector3f;  ///< zero where the sensor has no axis

  Axes(int count, int rate, Memory& memory)
      : count_(count),
        offset_step_(kOffsetPerSecond / static_cast<float>(rate)),
        learned_(memory.learned.take<Learned>(count > 1 ? 1 : 0)),
        recent_(memory.queued.take<Recent>(count > 1 ? 1 : 0)) {}

  Index count() const { return count_; }

  float combine(const Frame& frame) {
    if (count_ == 1) return frame[0];
    if (is_missing(frame.cwiseAbs().sum())) return NAN;
    Recent& recent = *recent_;
    if (recent.begun == 0) recent.offset = recent.last = frame, recent.begun = 1;
    // Differences, because the wearer's movements are far larger than the voice, and slower.
    const Frame change = frame - recent.last;
    recent.covariance += change.lazyProduct(change.transpose());
    recent.last = frame;
    recent.offset += offset_step_ * (frame - recent.offset);
    return direction().dot(frame - recent.offset);
  }

  /// Ends a hop, in which the wearer spoke with probability `voice`. `step` is 0 to learn nothing.
  void learn(float voice, float step) {
    if (count_ == 1) return;
    Learned& learned = *learned_;
    const Eigen::Matrix3f heard = std::exchange(recent_->covariance, Eigen::Matrix3f::Zero());
    if (!std::isfinite(learned.speech.sum() + learned.pauses.sum() + learned.turn.sum())) {
      learned.speech.setZero(), learned.pauses.setZero(), learned.turn.setZero();
    }
    learned.speech += step * voice * (heard - learned.speech);
    learned.pauses += step * (1 - voice) * (heard - learned.pauses);
    const float scale = learned.speech.trace() + learned.pauses.trace();
    if (!(scale > 0)) return;
    const Frame pull = (learned.speech - learned.pauses).lazyProduct(direction()) / scale;
    learned.turn = (direction() + kTurning * step * pull).normalized() - first_direction();
  }

  static constexpr float kSeconds = 2;  ///< the memory that `step` should stand for

 private:
  static constexpr float kOffsetPerSecond = 60;  // Gravity goes, with all else below 10 Hz.
  static constexpr float kTurning = 30;

  struct Learned {
    Eigen::Matrix3f speech, pauses;
    Frame turn;  // from the first direction
  };
  struct Recent {
    Eigen::Matrix3f covariance;
    Frame offset, last;
    std::int32_t begun;
  };

  /// Uneven, so that no simple mounting puts the voice at right angles to it.
  static Frame first_direction() { return {0.743F, 0.557F, 0.371F}; }
  Frame direction() const { return first_direction() + learned_->turn; }

  Index count_;
  float offset_step_;
  Learned* learned_;
  Recent* recent_;
};

}  // namespace sottovoce::stream
