// Predicts the noise in the body channel from the air channel with a long filter, one hop at a
// time and with no delay: a partitioned overlap-save filter, adapted by a diagonal Kalman filter.
//
//   D = Σ_l G_l X_l        K_l = P_l / (Σ_l P_l |X_l|² + Ψ)        G_l += K_l conj(X_l) E
//
// Ψ is the variance of what no filter can predict, the speech above all, so speech slows learning.
// P is kept relative to the coupling between the channels, which frees it from their gains.
#pragma once

#include <cstdint>

#include "sottovoce/core/fft.hpp"
#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/layout.hpp"

namespace sottovoce::stream {

class Canceller {
 public:
  /// What the other stages know, on their finer bins.
  struct Advice {
    const Array& coupling;   ///< the noise's power in the body channel over that in the air
    const Array& variance;   ///< Ψ
    const Array& agreement;  ///< from 0 to 1: how much of the prediction is there to be removed
    float weight;            ///< from 0 to 1: how far to learn from this hop
  };

  Canceller(const Layout& layout, float* work, Memory& memory)
      : layout_(layout),
        bins_(layout.bins / layout.coarseness()),
        fft_(layout.block, work, memory.fixed),
        filter_{matrix(memory.learned), matrix(memory.learned)},
        uncertainty_(matrix(memory.learned)),
        air_{matrix(memory.heard), matrix(memory.heard)},
        clock_(memory.heard.take<Clock>()),
        error_power_(memory.heard.array(bins_)),
        prediction_(memory.heard.array(layout.window)),
        spectrum_(memory.fixed.spectrum(bins_)),
        advice_(memory.fixed.matrix(3, bins_)),
        prior_(memory.fixed.array(layout.partitions)) {}

  void prepare() {
    fft_.prepare();
    // The direct sound, then a room's decay.
    const float hop = layout_.hop_seconds();
    for (Index l = 0; l < layout_.partitions; ++l) {
      const float start = static_cast<float>(l) * hop;
      const auto share = [=](float seconds) {
        return std::exp(-start / seconds) - std::exp(-(start + hop) / seconds);
      };
      prior_[l] = kDirect * share(kDirectSeconds) + kReverberant * share(kDecaySeconds);
    }
  }

  void start() {
    for (Index l = 0; l < layout_.partitions; ++l) row(uncertainty_, l).setConstant(prior_[l]);
  }

  /// The predicted noise, over the same samples as the channels' histories.
  const Array& prediction() const { return prediction_; }

  SOTTOVOCE_FLATTEN void predict(const Array& air) {
    clock_->newest = (clock_->newest + 1) % static_cast<std::uint32_t>(layout_.partitions);
    Array signal = fft_.signal();
    signal = air.tail(layout_.block);
    fft_.forward(air_.spectrum(slot(0)));
    spectrum_.re.setZero();
    spectrum_.im.setZero();
    for (Index l = 0; l < layout_.partitions; ++l) {
      const Spectrum g = filter_.spectrum(l);
      const Spectrum x = air_.spectrum(slot(l));
      spectrum_.re += g.re * x.re - g.im * x.im;
      spectrum_.im += g.re * x.im + g.im * x.re;
    }
    fft_.inverse(spectrum_);
    advance(prediction_, layout_.hop) = signal.tail(layout_.hop);
  }

  void adapt(const Array& body, const Advice& advice) {
    const Index hop = layout_.hop;
    Array signal = fft_.signal();
    signal.head(layout_.block - hop).setZero();
    signal.tail(hop) = body.tail(hop) - prediction_.tail(hop);
    fft_.forward(spectrum_);
    error_power_ += layout_.step(kErrorSeconds) * (spectrum_.power() - error_power_);
    for (Index k = 0; k < bins_; ++k) {
      const Index fine = k * layout_.coarseness();
      advice_(0, k) = advice.coupling[fine];
      advice_(1, k) = advice.variance[fine];
      advice_(2, k) = advice.agreement[fine];
    }
    for (Index k = 0; k < bins_; k += kLanes<float>) update(k, advice.weight);
    // The partitions take turns, but the first holds most of the filter.
    const auto turn =
        static_cast<Index>(clock_->turn++ % static_cast<std::uint32_t>(2 * layout_.partitions));
    if (!layout_.thrifty || turn % 2 == 1) constrain(turn % layout_.partitions);
    if (!layout_.thrifty) constrain(0);
  }

 private:
  using Vec = Vector<float>;

  // The prior on P.
  static constexpr float kDirect = 1.8F;
  static constexpr float kDirectSeconds = 0.002F;
  static constexpr float kReverberant = 0.16F;
  static constexpr float kDecaySeconds = 0.025F;
  // P's course between measurements.
  static constexpr float kForgetSeconds = 15.0F;  // It returns to the prior,
  static constexpr float kDriftSeconds = 15.0F;   // grows with the filter,
  static constexpr float kChangeSeconds = 0.3F;   // and quickly so where the filter is wrong.
  // Ψ mixes the suppressor's model with the error itself.
  static constexpr float kModelledShare = 0.53F;
  static constexpr float kMeasuredShare = 1.3F;
  static constexpr float kErrorSeconds = 0.0063F;
  static constexpr float kShrink = 0.62F;     // Overlapping blocks tell less than independent ones.
  static constexpr float kMostPower = 10.0F;  // of the filter, over the coupling

  struct Clock {
    std::uint32_t newest;  // the row of `air_`
    std::uint32_t turn;
  };
  struct Spectra {
    MatrixView<float> re, im;

    Spectrum spectrum(Index r) const { return {row(re, r), row(im, r)}; }
  };

  MatrixView<float> matrix(Arena& arena) const { return arena.matrix(layout_.partitions, bins_); }

  /// The row of `air_` that is `age` hops old.
  Index slot(Index age) const {
    const Index r = static_cast<Index>(clock_->newest) - age;
    return r < 0 ? r + layout_.partitions : r;
  }

  /// One Kalman step on the vector of bins from `k`.
  SOTTOVOCE_FLATTEN void update(Index k, float weight) {
    const Vec coupling = load(&advice_(0, k));
    const float forget = layout_.step(kForgetSeconds);
    const Vec drift = (layout_.step(kDriftSeconds) +
                       weight * layout_.step(kChangeSeconds) * (1 - load(&advice_(2, k)))) /
                      coupling;
    Vec expected = Vec::Zero();
    Vec filter_power = Vec::Constant(kPowerFloor);
    for (Index l = 0; l < layout_.partitions; ++l) {
      const Vec g2 = load(&filter_.re(l, k)).square() + load(&filter_.im(l, k)).square();
      const Vec x2 = load(&air_.re(slot(l), k)).square() + load(&air_.im(slot(l), k)).square();
      const Vec p = ((1 - forget) * load(&uncertainty_(l, k)) + forget * prior_[l] + drift * g2)
                        .min(kMostPower);
      store(&uncertainty_(l, k), p);
      expected += p * x2;
      filter_power += g2;
    }
    // The error has one hop of samples, the air's spectra a block, and the advice half a window.
    const float seen = static_cast<float>(layout_.hop) / static_cast<float>(layout_.block);
    const float modelled =
        kModelledShare * 2 * static_cast<float>(layout_.hop) / static_cast<float>(layout_.window);
    const Vec variance = modelled * load(&advice_(1, k)) + kMeasuredShare * load(&error_power_[k]);
    const Vec step = 2 * seen * weight / (seen * expected + variance / coupling + kPowerFloor);
    const Vec keep = (kMostPower * coupling / filter_power).min(1.0F);
    const Vec e_re = load(&spectrum_.re[k]);
    const Vec e_im = load(&spectrum_.im[k]);
    for (Index l = 0; l < layout_.partitions; ++l) {
      const Vec x_re = load(&air_.re(slot(l), k));
      const Vec x_im = load(&air_.im(slot(l), k));
      const Vec p = load(&uncertainty_(l, k));
      const Vec gain = p * step;
      store(&filter_.re(l, k), keep * load(&filter_.re(l, k)) + gain * (x_re * e_re + x_im * e_im));
      store(&filter_.im(l, k), keep * load(&filter_.im(l, k)) + gain * (x_re * e_im - x_im * e_re));
      store(&uncertainty_(l, k), p - kShrink * seen * p * gain * (x_re.square() + x_im.square()));
    }
  }

  /// Cuts a partition back to one hop of taps, without which its convolution would be circular.
  void constrain(Index partition) {
    fft_.inverse(filter_.spectrum(partition));
    fft_.signal().tail(layout_.block - layout_.hop).setZero();
    fft_.forward(filter_.spectrum(partition));
  }

  const Layout& layout_;
  Index bins_;
  Fft fft_;
  Spectra filter_;
  MatrixView<float> uncertainty_;
  Spectra air_;
  Clock* clock_;
  Array error_power_;
  Array prediction_;
  Spectrum spectrum_;
  MatrixView<float> advice_;
  Array prior_;
};

}  // namespace sottovoce::stream
