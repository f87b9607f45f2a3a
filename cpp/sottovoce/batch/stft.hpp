// The short-time Fourier transform in single precision, a frame at a time so that it stays in
// cache.
#pragma once

#include <complex>
#include <vector>

#include "sottovoce/core/fft.hpp"

namespace sottovoce {

class Stft {
 public:
  /// The `taper` has a length at which `Fft` is quick, and is borrowed.
  Stft(const float* taper, Index window, Index hop)
      : taper_(taper, window),
        hop_(hop),
        memory_((8 * window + 16 * kWidestLanes) * sizeof(float)),
        arena_(Arena::within(memory_.data())),
        fft_(window, arena_.take<float>(Fft::work_size(window)), arena_),
        bins_(arena_.spectrum(window / 2)) {
    fft_.prepare();
  }

  /// Fills `spectra`, (frame, bin). The first frame begins at the first sample.
  void analyse(const float* samples, MatrixView<std::complex<float>> spectra) {
    for (Index t = 0; t < spectra.rows; ++t) {
      fft_.signal() = taper_ * Samples(samples + t * hop_, taper_.size());
      std::complex<float>* const out = spectra.row(t);
      out[half()] = fft_.forward(bins_);
      auto* const parts = reinterpret_cast<float*>(out);
      for (Index k = 0; k < half(); ++k) parts[2 * k] = bins_.re[k], parts[2 * k + 1] = bins_.im[k];
    }
  }

  /// Adds each frame of `spectra` to `samples`.
  void synthesise(MatrixView<const std::complex<float>> spectra, float* samples) {
    for (Index t = 0; t < spectra.rows; ++t) {
      const auto* const parts = reinterpret_cast<const float*>(spectra.row(t));
      for (Index k = 0; k < half(); ++k) bins_.re[k] = parts[2 * k], bins_.im[k] = parts[2 * k + 1];
      fft_.inverse(bins_, parts[2 * half()]);
      Eigen::Map<Eigen::ArrayXf>(samples + t * hop_, taper_.size()) += taper_ * fft_.signal();
    }
  }

 private:
  using Samples = Eigen::Map<const Eigen::ArrayXf>;

  Index half() const { return taper_.size() / 2; }

  Samples taper_;
  Index hop_;
  std::vector<std::byte> memory_;
  Arena arena_;
  Fft fft_;
  Spectrum bins_;
};

}  // namespace sottovoce
