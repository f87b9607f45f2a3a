// Predicts the noise in the body channel from the references with long filters, a hop at a time:
// partitioned overlap-save convolution, adapted in each bin by a Kalman filter.
//
//   D = Σ_l x_lᵀ g_l      v_l = P_l conj(x_l)      g_l += v_l E / (Σ_l x_lᵀ v_l + Ψ)
//
// x_l holds the references' spectra of l hops ago. P_l has cross terms between references, which
// hear much the same sound, but none between partitions. Ψ is the error's power over a weight, so
// learning slows while the wearer speaks. P is relative to the coupling between the channels,
// which frees it from their gains.
#pragma once

#include <cstdint>

#include "sottovoce/core/fft.hpp"
#include "sottovoce/denoise/online/averages.hpp"
#include "sottovoce/denoise/online/first_format.hpp"

namespace sottovoce::stream {

class Canceller {
 public:
  /// It keeps nothing in `work` from one call to the next.
  Canceller(const Layout& layout, Arena work, Memory& memory)
      : layout_(layout),
        bins_(layout.bins / layout.coarseness()),
        taps_(layout.partitions * layout.references),
        fft_(layout.block, work.take<float>(Fft::work_size(layout.block)), memory.fixed),
        filter_(spectra(taps_, memory.learned)),
        covariance_(memory.learned.matrix(taps_ * layout.references, bins_)),
        air_(spectra(taps_ + layout.references, memory.heard)),
        trend_(spectra(taps_, memory.heard)),
        clock_(memory.heard.take<Clock>()),
        error_power_(memory.heard.array(bins_)),
        weights_(memory.heard.array(bins_)),
        couplings_(memory.heard.matrix(layout.references, bins_)),
        spectrum_(work.spectrum(bins_)),
        directions_(work.matrix(2 * taps_, kWidestLanes)),
        shift_(memory.fixed.spectrum(bins_)),
        prior_(memory.fixed.array(layout.partitions)) {}

  /// The floats in `work`.
  static Index work_size(const Layout& layout) {
    return Fft::work_size(layout.block) + layout.block +
           2 * layout.partitions * layout.references * kWidestLanes;
  }

  void prepare() {
    fft_.prepare();
    fft_.signal().setZero()[layout_.block - layout_.hop] = 1;
    fft_.forward(shift_);
    const float decay = std::exp(-layout_.hop_seconds() / kDecaySeconds);
    prior_[0] = kPriorPower * (1 - decay);
    for (Index l = 1; l < layout_.partitions; ++l) prior_[l] = decay * prior_[l - 1];
  }

  /// For the caller to set before `adapt`: how far to learn in each bin, from 0 to 1,
  Array weights() const { return weights_; }
  /// and the noise's amplitude in the body channel over that in a reference.
  Array coupling(Index reference) const { return row(couplings_, reference); }

  /// Takes in the hop that ends each `history(reference)`.
  template <class History>
  void hear(const History& history) {
    clock_->newest = (clock_->newest + 1) % static_cast<std::uint32_t>(layout_.partitions + 1);
    Array signal = fft_.signal();
    for (Index r = 0; r < layout_.references; ++r) {
      signal.head(layout_.block - layout_.hop).setZero();
      signal.tail(layout_.hop) = history(r).tail(layout_.hop);
      fft_.forward(spectrum_);
      // A hop ends this block and, moved back, begins the next.
      Spectrum now = air_[slot(0) + r], next = air_[slot(-1) + r];
      now.re += spectrum_.re, now.im += spectrum_.im;
      next.re = spectrum_.re * shift_.re - spectrum_.im * shift_.im;
      next.im = spectrum_.re * shift_.im + spectrum_.im * shift_.re;
    }
  }

  /// Moves on a prediction, which covers the same samples as the histories, from the references
  /// whose bits are set. The filters look ahead, so its last samples lack the taps that would need
  /// the future. The next hop replaces them.
  void predict(std::uint32_t references, Array& prediction) {
    const Index hop = layout_.hop, ahead = layout_.lookahead;
    advance(prediction, hop);
    convolve(references, 0);
    prediction.tail(hop + ahead).head(hop) = fft_.signal().tail(hop);
    convolve(references, -1);
    prediction.tail(ahead) = fft_.signal().tail(hop).head(ahead);
  }

  /// Learns from an expression for the body's history less the predictions.
  template <class Residual>
  void adapt(const Residual& residual) {
    const Index hop = layout_.hop;
    Array signal = fft_.signal();
    signal.head(layout_.block - hop).setZero();
    signal.tail(hop) = residual.tail(hop + layout_.lookahead).head(hop);
    learn_from_signal();
  }

  /// Takes over an older filter, and delays it by the lookahead. `taps` is scratch for two hops.
  void adopt(const FirstFormat& old, Array taps) {
    const Index hop = layout_.hop, ahead = layout_.lookahead;
    Array signal = fft_.signal();
    taps.setZero();
    for (Index l = 0; l < layout_.partitions; ++l) {
      for (Index k = 0; k < bins_; ++k) {
        filter_.re(l, k) = old.filter_re(l, k), filter_.im(l, k) = old.filter_im(l, k);
        covariance_(l, k) = old.uncertainty(l, k) - prior_[l];
      }
      fft_.inverse(filter_[l]);
      advance(taps, hop) = signal.head(hop);
      signal.setZero();
      signal.head(hop) = taps.segment(hop - ahead, hop);
      fft_.forward(filter_[l]);
    }
  }

 private:
  using Vec = Vector<float>;

  // The prior on P is a room's decay.
  static constexpr float kPriorPower = 0.8F;
  static constexpr float kDecaySeconds = 0.022F;
  // Between measurements P returns to the prior and grows with the filter. It grows quickly where
  // the filter's steps keep to one direction, as they do when the noise's path has changed.
  static constexpr float kDriftSeconds = 6;
  static constexpr float kTrendSeconds = 0.1F;
  static constexpr float kTrendWeight = 7;
  static constexpr float kErrorSeconds = 0.014F;
  static constexpr float kShrink = 0.45F;  // Overlapping blocks tell less than independent ones.
  static constexpr float kMostPower = 20;  // of a filter, over the coupling

  struct Clock {
    std::uint32_t newest;
    std::uint32_t turn;
  };
  struct Lanes {
    Vec re, im;

    Vec power() const { return re.square() + im.square(); }
    Lanes conj() const { return {re, -im}; }
    Lanes operator+(const Lanes& b) const { return {re + b.re, im + b.im}; }
    Lanes operator*(const Vec& b) const { return {re * b, im * b}; }
    Lanes operator*(const Lanes& b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
  };
  struct Spectra {
    MatrixView<float> re, im;

    Spectrum operator[](Index r) const { return {row(re, r), row(im, r)}; }
    Lanes at(Index r, Index k) const { return {load(&re(r, k)), load(&im(r, k))}; }
    void set(Index r, Index k, const Lanes& value) const {
      store(&re(r, k), value.re), store(&im(r, k), value.im);
    }
  };

  Spectra spectra(Index rows, Arena& arena) const {
    return {arena.matrix(rows, bins_), arena.matrix(rows, bins_)};
  }

  /// The first row of `air_` that is `age` hops old. At -1 is the next block, as far as it is
  /// known.
  Index slot(Index age) const {
    const Index slots = layout_.partitions + 1, place = static_cast<Index>(clock_->newest) - age;
    return (place < 0 ? place + slots : place < slots ? place : 0) * layout_.references;
  }

  /// Leaves in the transform's signal the filters' output for the block that is `age` hops old.
  SOTTOVOCE_FLATTEN void convolve(std::uint32_t references, Index age) {
    for (Index k = 0; k < bins_; k += kLanes<float>) {
      Lanes sum{Vec::Zero(), Vec::Zero()};
      for (Index r = 0; r < layout_.references; ++r) {
        if ((references >> static_cast<unsigned>(r) & 1U) == 0) continue;
        for (Index tap = r, block = slot(age) + r; tap < taps_; tap += layout_.references) {
          sum = sum + filter_.at(tap, k) * air_.at(block, k);
          block += block < layout_.references ? taps_ : -layout_.references;
        }
      }
      store(&spectrum_.re[k], sum.re), store(&spectrum_.im[k], sum.im);
    }
    fft_.inverse(spectrum_);
  }

  EIGEN_DONT_INLINE void learn_from_signal() {
    fft_.forward(spectrum_);
    Array power{fft_.signal().data(), bins_};
    power = spectrum_.power();
    smooth(power.data(), bins_);
    error_power_ += layout_.step(kErrorSeconds) * (power - error_power_);
    for (Index k = 0; k < bins_; k += kLanes<float>) {
      layout_.references == 1 ? update(k, std::integral_constant<Index, 1>{})
                              : update(k, layout_.references);
    }
    // The partitions take turns.
    const std::uint32_t pace = layout_.thrifty ? 2 : 1, turn = clock_->turn++;
    if (turn % pace == 0)
      constrain(static_cast<Index>(turn / pace % static_cast<std::uint32_t>(taps_)));
  }

  /// One Kalman step on the vector of bins from `k`. `count` is the number of references.
  ///
  /// Each P is stored as real numbers: real parts above the diagonal and imaginary parts below. The
  /// diagonal is stored less the prior, so that zeroed memory is a fresh filter.
  template <class Count>
  SOTTOVOCE_FLATTEN void update(Index k, Count count) {
    const Spectra directions{directions_.rows_in({0, taps_}), directions_.rows_in({taps_, taps_})};
    const auto p = [&](Index l, Index i, Index j) {
      return &covariance_((l * count + i) * count + j, k);
    };
    Vec coupling[SOTTOVOCE_MAX_REFERENCES], per_power[SOTTOVOCE_MAX_REFERENCES];
    for (Index i = 0; i < count; ++i) {
      coupling[i] = load(&couplings_(i, k));
      per_power[i] = coupling[i].square().inverse();
    }
    const float drift = layout_.step(kDriftSeconds);
    Vec expected = Vec::Zero(), largest = Vec::Constant(kPowerFloor);
    for (Index l = 0; l < layout_.partitions; ++l) {
      const auto x = [&, first = slot(l)](Index i) { return air_.at(first + i, k) * coupling[i]; };
      for (Index i = 0; i < count; ++i) {
        const Index tap = l * count + i;
        const Vec power = filter_.at(tap, k).power() * per_power[i];
        const Vec growth = drift * power + kTrendWeight * trend_.at(tap, k).power() * per_power[i];
        const Vec own = (load(p(l, i, i)) + growth).min(kMostPower);
        store(p(l, i, i), own);
        Lanes v = x(i).conj() * Vec(own + prior_[l]);
        for (Index j = 0; j < count; ++j) {
          if (j > i) v = v + Lanes{load(p(l, i, j)), load(p(l, j, i))} * x(j).conj();
          if (j < i) v = v + (Lanes{load(p(l, j, i)), load(p(l, i, j))} * x(j)).conj();
        }
        directions.set(tap, 0, v);
        expected += (x(i) * v).re;
        largest = largest.max(power);
      }
    }

    // The error has one hop of samples, and the references' spectra a block.
    const float seen = static_cast<float>(layout_.hop) / static_cast<float>(layout_.block);
    const Vec weight = seen * load(&weights_[k]);
    const Vec step =
        weight / (weight * expected.abs() + 1.5F * load(&error_power_[k]) + kPowerFloor);
    const Lanes error = Lanes{load(&spectrum_.re[k]), load(&spectrum_.im[k])} * Vec(2 * step);
    const Vec shrink = 2 * kShrink * seen * step, keep = (kMostPower / largest).min(1.0F);
    const float recent = layout_.step(kTrendSeconds);
    const auto lower = [&](float* value, const Vec& by) {
      store(value, (1 - drift) * (load(value) - shrink * by));
    };
    for (Index l = 0; l < layout_.partitions; ++l) {
      for (Index i = 0; i < count; ++i) {
        const Index tap = l * count + i;
        const Lanes v = directions.at(tap, 0), change = v * (error * coupling[i]);
        filter_.set(tap, k, filter_.at(tap, k) * keep + change);
        trend_.set(tap, k,
                   trend_.at(tap, k) * Vec(keep * (1 - recent)) + change * Vec(keep * recent));
        lower(p(l, i, i), v.power());
        for (Index j = i + 1; j < count; ++j) {
          const Lanes cross = v * directions.at(l * count + j, 0).conj();
          lower(p(l, i, j), cross.re), lower(p(l, j, i), cross.im);
        }
      }
    }
  }

  /// Cuts a partition back to one hop of taps, without which its convolution would be circular.
  void constrain(Index tap) {
    fft_.inverse(filter_[tap]);
    fft_.signal().tail(layout_.block - layout_.hop).setZero();
    fft_.forward(filter_[tap]);
  }

  const Layout& layout_;
  Index bins_;
  Index taps_;  // in each bin: every reference in the first partition, and so on
  Fft fft_;
  Spectra filter_;
  MatrixView<float> covariance_;
  Spectra air_;
  Spectra trend_;
  Clock* clock_;
  Array error_power_;
  Array weights_;
  MatrixView<float> couplings_;
  Spectrum spectrum_;
  MatrixView<float> directions_;
  Spectrum shift_;  // moves a signal one hop earlier
  Array prior_;
};

}  // namespace sottovoce::stream
