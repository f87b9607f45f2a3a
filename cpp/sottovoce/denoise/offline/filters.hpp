// The coherent half of the joint model: what linear filters can do, bin by bin.
//
//   z = air - b body            the air channel without the wearer's voice
//   e = body - g * (mask z)     the body channel without the noise that z explains
#pragma once

#include <complex>
#include <vector>

#include "sottovoce/denoise/offline/multitap.hpp"
#include "sottovoce/denoise/offline/voice_leak.hpp"

namespace sottovoce::joint {

/// A spectrogram stored strip by strip, with the margins of zeros that the canceller needs.
template <class Real>
class Spectrogram {
 public:
  Spectrogram(Index strips, Index frames)
      : stride_(frames + multitap::kMargin),
        cells_(strips * stride_ + multitap::kMargin, Cell<Real>::constant(0)) {}

  Cell<Real>* operator[](Index strip) { return &cells_[strip * stride_ + multitap::kMargin]; }

 private:
  Index stride_;
  std::vector<Cell<Real>> cells_;
};

/// Matrices passed to its methods are (frame, band).
template <class Real>
class Filters {
 public:
  using Spectra = MatrixView<const std::complex<Real>>;
  using Powers = MatrixView<const Real>;

  Filters(Spectra body, Spectra air, Powers mask, const std::complex<Real>* leak)
      : frames_(body.rows),
        strips_(body.cols / kStrip),
        mask_(mask),
        body_(pack(body)),
        air_(pack(air)),
        residual_(body_),
        reference_(strips_ + 2, frames_),
        neighbours_(2, frames_),
        weights_(frames_ + 2 * multitap::kMargin, Lanes<Real>::Zero()),
        sums_((multitap::kMaxTaps + 1) * multitap::kMaxTaps),
        leaks_(strips_),
        filters_(strips_) {
    for (Index strip = 0; strip < strips_; ++strip) {
      leaks_[strip] = Cell<Real>::gather(leak + strip * kStrip, 1, kStrip);
    }
  }

  /// Estimates b from the speech's share of e and the noise's power in the air channel.
  SOTTOVOCE_FLATTEN void fit_leak(Powers speech_share, Powers air_noise) {
    in_strips(strips_, [&](Index strip, auto bands) {
      VoiceLeak<Real> leak;
      for (Index t = 0; t < frames_; ++t) {
        leak.add(residual_[strip][t] * bands.spread(speech_share.row(t)), body_[strip][t],
                 air_[strip][t], bands.spread(mask_.row(t)) / bands.spread(air_noise.row(t)));
      }
      leaks_[strip] = leak.path();
    });
  }

  /// Forms the canceller's reference, and writes mask |z|².
  SOTTOVOCE_FLATTEN void block_voice(MatrixView<Real> power) {
    in_strips(strips_, [&](Index strip, auto bands) {
      for (Index t = 0; t < frames_; ++t) {
        const Cell<Real> z = air_[strip][t] - leaks_[strip] * body_[strip][t];
        const Lanes<Real> mask = bands.spread(mask_.row(t));
        reference_[strip + 1][t] = z * mask;
        bands.pool(Lanes<Real>(z.power() * mask), power.row(t));
      }
    });
  }

  /// Refits g, given the variance of e. `span_of(strip)` says which taps a strip has.
  template <class SpanOf>
  void cancel(Powers variance, const SpanOf& span_of, Index sweeps) {
    in_strips(strips_, [&](Index strip, auto bands) {
      for (Index t = 0; t < frames_; ++t) weights()[t] = bands.spread(variance.row(t)).inverse();
      cancel(strip, span_of(strip), sweeps);
    });
  }

  /// Writes |e|².
  SOTTOVOCE_FLATTEN void residual_power(MatrixView<Real> power) {
    in_strips(strips_, [&](Index strip, auto bands) {
      for (Index t = 0; t < frames_; ++t) bands.pool(residual_[strip][t].power(), power.row(t));
    });
  }

  /// Writes body - speech_share e.
  SOTTOVOCE_FLATTEN void noise(Powers speech_share, MatrixView<std::complex<Real>> out) {
    in_pieces({0, frames_}, kCopiedFrames, [&](Range frames) {
      in_strips(strips_, [&](Index strip, auto bands) {
        for (Index t = frames.first; t < frames.end(); ++t) {
          const Cell<Real> speech = residual_[strip][t] * bands.spread(speech_share.row(t));
          (body_[strip][t] - speech).scatter(&out(t, strip * kStrip), 1, kStrip);
        }
      });
    });
  }

 private:
  static constexpr Index kCopiedFrames = 8;  // Few enough rows to stay in cache.

  Lanes<Real>* weights() { return &weights_[multitap::kMargin]; }

  SOTTOVOCE_FLATTEN Spectrogram<Real> pack(Spectra spectra) const {
    Spectrogram<Real> packed(strips_, frames_);
    in_pieces({0, frames_}, kCopiedFrames, [&](Range frames) {
      for (Index strip = 0; strip < strips_; ++strip) {
        for (Index t = frames.first; t < frames.end(); ++t) {
          packed[strip][t] = Cell<Real>::gather(&spectra(t, strip * kStrip), 1, kStrip);
        }
      }
    });
    return packed;
  }

  /// The eight bins that start `Offset` bins into `low` and run on into `high`.
  template <int Offset>
  static Lanes<Real> straddle(const Lanes<Real>& low, const Lanes<Real>& high) {
    Lanes<Real> bins;
    SOTTOVOCE_UNROLL
    for (int i = 0; i < kStrip; ++i) {
      bins[i] = i + Offset < kStrip ? low[i + Offset] : high[i + Offset - kStrip];
    }
    return bins;
  }

  template <int Offset>
  void shift(const Cell<Real>* low, const Cell<Real>* high, Cell<Real>* out) const {
    for (Index t = 0; t < frames_; ++t) {
      out[t] = {straddle<Offset>(low[t].real, high[t].real),
                straddle<Offset>(low[t].imag, high[t].imag)};
    }
  }

  EIGEN_DONT_INLINE void cancel(Index strip, multitap::Span span, Index sweeps) {
    const Cell<Real>* same = reference_[strip + 1];
    if (span.neighbours > 0) {
      shift<kStrip - 1>(reference_[strip], same, neighbours_[0]);
      shift<1>(same, reference_[strip + 2], neighbours_[1]);
    }
    const multitap::Signals<Real> signals{same, neighbours_[0], neighbours_[1], body_[strip]};
    const MatrixView<Cell<Real>> sums{sums_.data(), span.taps(), span.taps() + 1, span.taps() + 1};
    std::fill_n(sums.data, sums.rows * sums.cols, Cell<Real>::constant(0));
    in_pieces({0, frames_}, multitap::kTileFrames,
              [&](Range frames) { multitap::accumulate(signals, weights(), frames, span, sums); });
    multitap::refine(sums, span, sweeps, filters_[strip]);
    multitap::subtract(signals, frames_, span, filters_[strip], residual_[strip]);
  }

  Index frames_;
  Index strips_;
  Powers mask_;
  Spectrogram<Real> body_;
  Spectrogram<Real> air_;
  Spectrogram<Real> residual_;
  Spectrogram<Real> reference_;  ///< with an empty strip at either end
  Spectrogram<Real> neighbours_;
  std::vector<Lanes<Real>> weights_;
  std::vector<Cell<Real>> sums_;
  std::vector<Cell<Real>> leaks_;
  std::vector<multitap::Filter<Real>> filters_;
};

}  // namespace sottovoce::joint
