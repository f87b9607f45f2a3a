// The coherent half of the joint model: what linear filters can do, bin by bin.
//
//   z = air - b body            each reference without the wearer's voice
//   e = body - g * (mask z)     the body channel without the noise that the references explain
#pragma once

#include "sottovoce/denoise/offline/multitap.hpp"
#include "sottovoce/denoise/offline/steering.hpp"
#include "sottovoce/denoise/offline/voice_leak.hpp"

namespace sottovoce::offline {

class Filters {
 public:
  /// The arena's memory must be zeroed.
  Filters(const Channels& channels, const Steering& steering, Arena& arena)
      : channels_(channels),
        steering_(steering),
        frames_(channels.grid.frames),
        strips_(channels.grid.strips),
        taps_a_strip_((channels.references + 2) * multitap::kLags),
        residual_(channels.grid, arena),
        neighbours_({frames_, 2}, arena),
        weights_(arena.take<Lanes>(frames_ + 2 * kMargin)),
        sums_(arena.take<Cell>((taps_a_strip_ + 1) * taps_a_strip_)),
        leaks_(arena.take<Cell>(strips_ * channels.references)),
        taps_(arena.take<multitap::Tap>(strips_ * taps_a_strip_)) {
    for (Index r = 0; r < channels.references; ++r) blocked_[r] = {{frames_, strips_ + 2}, arena};
  }

  const Spectrogram& residual() const { return residual_; }

  /// Starts e as the body channel, and b by regressing one channel's voice on the other's.
  SOTTOVOCE_FLATTEN void begin() {
    for (Index strip = 0; strip < strips_; ++strip) {
      for (Index t = 0; t < frames_; ++t) residual_[strip][t] = channels_.body[strip][t];
    }
    with_voice([&](Index r, Index strip, auto bands) {
      Cell cross = Cell::constant(0);
      Lanes power = Lanes::Constant(1e-9F);
      for (Index t = 0; t < frames_; ++t) {
        const Cell& body = channels_.body[strip][t];
        const Lanes share = bands.spread(steering_.body_share().row(t));
        const Lanes both = share * bands.spread(steering_.air_share().row(t));
        cross = cross + body.conj_times(channels_.air[r][strip][t]) * both;
        power += share * body.power();
      }
      leak(r, strip) = cross * Lanes(power.inverse());
    });
  }

  /// Estimates b from the speech's share of e and the noise's power in the air channel.
  SOTTOVOCE_FLATTEN void fit_leak(Powers speech_share, Powers air_noise) {
    with_voice([&](Index r, Index strip, auto bands) {
      VoiceLeak found;
      for (Index t = 0; t < frames_; ++t) {
        found.add(residual_[strip][t] * bands.spread(speech_share.row(t)), channels_.body[strip][t],
                  channels_.air[r][strip][t],
                  bands.spread(steering_.mask().row(t)) / bands.spread(air_noise.row(t)));
      }
      leak(r, strip) = found.path();
    });
  }

  /// Forms the canceller's references, and writes the sum of their mask |z|².
  SOTTOVOCE_FLATTEN void block_voice(MatrixView<float> power) {
    in_strips(strips_, [&](Index strip, auto bands) {
      Lanes* const total = weights();
      for (Index r = 0; r < channels_.references; ++r) {
        const Cell path = leak(r, strip);
        const Cell *const air = channels_.air[r][strip], *const body = channels_.body[strip];
        Cell* const out = blocked_[r][strip + 1];
        const bool voiceless = channels_.voiceless[r];
        for (Index t = 0; t < frames_; ++t) {
          const Cell z = air[t] - path * body[t];
          const Lanes mask = voiceless ? Lanes::Ones() : bands.spread(steering_.mask().row(t));
          out[t] = z * mask;
          total[t] = r == 0 ? Lanes(z.power() * mask) : Lanes(total[t] + z.power() * mask);
        }
      }
      for (Index t = 0; t < frames_; ++t) bands.pool(total[t], power.row(t));
    });
  }

  /// Refits g, given the variance of e, and writes |e|². `span_of(strip)` gives a strip's taps.
  template <class SpanOf>
  void cancel(Powers variance, const SpanOf& span_of, Index sweeps, MatrixView<float> power) {
    in_strips(strips_, [&](Index strip, auto bands) {
      for (Index t = 0; t < frames_; ++t) {
        const Lanes doubt = bands.spread(steering_.body_share().row(t)) + kLeastDoubt;
        weights()[t] = (doubt * bands.spread(variance.row(t))).inverse();
      }
      cancel(strip, span_of(strip), sweeps);
      residual_power(strip, bands, power);
    });
  }

  /// Multiplies e by `gain`. The filters can be fitted no further.
  SOTTOVOCE_FLATTEN void finish(Powers gain) {
    in_strips(strips_, [&](Index strip, auto bands) {
      Cell* const cells = residual_[strip];
      for (Index t = 0; t < frames_; ++t) cells[t] = cells[t] * bands.spread(gain.row(t));
    });
  }

  /// Writes |e|².
  SOTTOVOCE_FLATTEN void residual_power(MatrixView<float> power) const {
    in_strips(strips_, [&](Index strip, auto bands) { residual_power(strip, bands, power); });
  }

 private:
  /// A cell that is all noise teaches the canceller five times as much as one that is all voice.
  static constexpr float kLeastDoubt = 0.25F;

  Lanes* weights() const { return weights_ + kMargin; }
  Cell& leak(Index r, Index strip) const { return leaks_[r * strips_ + strip]; }

  /// Calls `visit(reference, strip, bands)` on the references that may hold the voice.
  template <class Visit>
  void with_voice(const Visit& visit) const {
    for (Index r = 0; r < channels_.references && !channels_.voiceless[r]; ++r) {
      in_strips(strips_, [&](Index strip, auto bands) { visit(r, strip, bands); });
    }
  }

  template <class Bands>
  SOTTOVOCE_FLATTEN void residual_power(Index strip, Bands bands, MatrixView<float> power) const {
    for (Index t = 0; t < frames_; ++t) bands.pool(residual_[strip][t].power(), power.row(t));
  }

  /// The eight bins that start `Offset` bins into `low` and run on into `high`.
  template <int Offset>
  static Lanes straddle(const Lanes& low, const Lanes& high) {
    Lanes bins;
    SOTTOVOCE_UNROLL
    for (int i = 0; i < kStrip; ++i) {
      bins[i] = i + Offset < kStrip ? low[i + Offset] : high[i + Offset - kStrip];
    }
    return bins;
  }

  template <int Offset>
  void shift(const Cell* low, const Cell* high, Cell* out) const {
    for (Index t = 0; t < frames_; ++t) {
      out[t] = {straddle<Offset>(low[t].real, high[t].real),
                straddle<Offset>(low[t].imag, high[t].imag)};
    }
  }

  EIGEN_DONT_INLINE void cancel(Index strip, multitap::Span span, Index sweeps) {
    multitap::Signals signals{};
    for (Index r = 0; r < span.references; ++r) signals[r] = blocked_[r][strip + 1];
    if (span.neighbours > 0) {
      shift<kStrip - 1>(blocked_[0][strip], signals[0], neighbours_[0]);
      shift<1>(signals[0], blocked_[0][strip + 2], neighbours_[1]);
    }
    signals[span.references] = neighbours_[0];
    signals[span.references + 1] = neighbours_[1];
    signals[span.target()] = channels_.body[strip];

    const MatrixView<Cell> sums{sums_, span.taps(), span.taps() + 1, span.taps() + 1};
    std::fill_n(sums.data, sums.rows * sums.cols, Cell::constant(0));
    in_pieces({0, frames_}, multitap::kTileFrames,
              [&](Range frames) { multitap::accumulate(signals, weights(), frames, span, sums); });
    const multitap::Filter filter{taps_ + strip * taps_a_strip_};
    multitap::refine(sums, span, sweeps, filter);
    multitap::subtract(signals, frames_, span, filter, residual_[strip]);
  }

  const Channels& channels_;
  const Steering& steering_;
  Index frames_;
  Index strips_;
  Index taps_a_strip_;
  Spectrogram residual_;
  std::array<Spectrogram, kMaxReferences> blocked_;  ///< with an empty strip at either end
  Spectrogram neighbours_;
  Lanes* weights_;
  Cell* sums_;
  Cell* leaks_;
  multitap::Tap* taps_;
};

}  // namespace sottovoce::offline
