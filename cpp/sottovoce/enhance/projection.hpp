// The voice in the air channel, as far as the body channel predicts it:  c = (H + δ) y.
//
// H is the wearer's usual path from the body to the air. Each sound has a path of its own, so δ is
// fitted to the last few frames, under a prior that lets it depart only as far as the air channel's
// noise allows. That makes c a comb filter on the air channel, tuned by the body channel's pitch.
#pragma once

#include "sottovoce/wearer/network.hpp"

namespace sottovoce::enhance {

class Projection {
 public:
  /// Frames come `seconds` apart. Both arenas must be zeroed; `scratch` need not be.
  Projection(Index bins, float seconds, Arena& learned, Arena& recent, Arena& scratch)
      : usual_step_(seconds / (seconds + kUsualSeconds)),
        recent_step_(seconds / (seconds + kRecentSeconds)),
        voice_(learned.take<Voice>()),
        usual_{learned.spectrum(bins), learned.array(bins)},
        noise_(recent.take<wearer::Row>()),
        recent_{recent.spectrum(bins), recent.array(bins)},
        weights_(scratch.array(bins)),
        priors_(scratch.array(bins)) {}

  /// Follows the air channel's noise, and H unless it is `frozen`.
  void learn(const wearer::Bands& bands, const Spectrum& body, const Spectrum& air,
             const wearer::Observation& seen, const wearer::Verdict& verdict, bool frozen) {
    const wearer::Row heard = verdict.air_share * seen.air;
    *noise_ += recent_step_ * (seen.air - heard - *noise_);
    if (frozen) return;
    // The part of the voice that no one path explains is noise to this fit too.
    const wearer::Row weight = verdict.body_share.cube() * (verdict.air_share + 0.1F) /
                               (*noise_ + kIncoherent * heard + kTiny * (seen.body + 1));
    voice_->air += usual_step_ * (weight * heard - voice_->air);
    voice_->body += usual_step_ * (weight * seen.body - voice_->body);
    bands.spread(weight, weights_.data(), weights_.size());
    follow(usual_, body, air.re, air.im, usual_step_);
  }

  /// Writes c, and shows the wearer model both that and the voice's level as the body foretells it.
  void project(const wearer::Bands& bands, const Spectrum& body, const Spectrum& air,
               wearer::Observation& seen, Spectrum& out) {
    const wearer::Row ratio = voice_->air / (voice_->body + kTiny);
    bands.spread((*noise_ + 0.05F * seen.air + kTiny * (seen.body + 1)).inverse(), weights_.data(),
                 weights_.size());
    bands.spread(recent_step_ / (kDeparture * ratio + kTiny), priors_.data(), priors_.size());
    out.re.setZero(), out.im.setZero();
    add_path(usual_, usual_.power + kTiny, body, out);
    follow(recent_, body, air.re - out.re, air.im - out.im, recent_step_);
    add_path(recent_, recent_.power + priors_, body, out);

    const wearer::Row foretold = ratio * seen.body / (seen.air + kTiny);
    seen.hints[0] = 0.25F * (foretold + 1e-4F).min(1e4F).log();
  }

 private:
  static constexpr float kUsualSeconds = 4;
  static constexpr float kRecentSeconds = 0.04F;
  static constexpr float kIncoherent = 0.2F;
  static constexpr float kDeparture = 0.7F;  // δ's variance, over the path's power
  static constexpr float kTiny = 1e-12F;

  /// Weighted means of x conj(y) and of |y|².
  struct Moments {
    Spectrum cross;
    Array power;
  };
  /// Weighted means of the voice's power in each channel.
  struct Voice {
    wearer::Row air, body;
  };

  template <class Part>
  void follow(Moments& moments, const Spectrum& y, const Part& re, const Part& im, float step) {
    moments.cross.re += step * (weights_ * (re * y.re + im * y.im) - moments.cross.re);
    moments.cross.im += step * (weights_ * (im * y.re - re * y.im) - moments.cross.im);
    moments.power += step * (weights_ * y.power() - moments.power);
  }

  template <class Power>
  static void add_path(const Moments& moments, const Power& power, const Spectrum& y,
                       Spectrum& out) {
    out.re += (moments.cross.re * y.re - moments.cross.im * y.im) / power;
    out.im += (moments.cross.re * y.im + moments.cross.im * y.re) / power;
  }

  float usual_step_, recent_step_;
  Voice* voice_;
  Moments usual_;
  wearer::Row* noise_;
  Moments recent_;
  Array weights_, priors_;
};

}  // namespace sottovoce::enhance
