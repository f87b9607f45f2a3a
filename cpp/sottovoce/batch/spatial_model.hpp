// What the solvers for more sources than microphones share: each source has a spatial covariance
// in each bin, and the spectra have been whitened. Every lane is a bin of its own.
#pragma once

#include <vector>

#include "sottovoce/batch/strip.hpp"
#include "sottovoce/bss/hermitian.hpp"

namespace sottovoce::bss {

/// Added to the diagonal of a spatial covariance of unit trace, which keeps it invertible.
inline constexpr double kSpatialLoading = 1e-5;

template <class Real>
struct SpatialModel {
  std::vector<StridedView<const std::complex<Real>>> spectra;  ///< [channel](frame, bin)
  TensorView<std::complex<Real>> covariances;  ///< in and out: [source](bin, row × column)

  Index channels() const { return static_cast<Index>(spectra.size()); }
  Index sources() const { return covariances.count; }
  Index frames() const { return spectra[0].rows; }
  Index bins() const { return spectra[0].cols; }
  Index strips() const { return divide_up(bins(), kLanes<Real>); }

  /// Copies a strip's spectra to `x`, as (frame, channel).
  void gather(Range strip, Complex<Real>* x) const {
    for (Index t = 0; t < frames(); ++t) {
      for (const auto& channel : spectra) {
        *x++ = Complex<Real>::gather(&channel(t, strip.first), channel.col_stride, strip.size);
      }
    }
  }

  /// A strip's covariances, each at unit trace.
  template <int Size>
  std::vector<Hermitian<Real, Size>> read(Range strip) const {
    std::vector<Hermitian<Real, Size>> result(sources(), {channels(), 0});
    for (Index k = 0; k < sources(); ++k) {
      result[k].gather(covariances[k].rows_in(strip));
      result[k] = unit_trace(result[k]);
    }
    return result;
  }

  template <int Size>
  static Hermitian<Real, Size> unit_trace(const Hermitian<Real, Size>& covariance) {
    Hermitian<Real, Size> result(covariance.size(), Real(kSpatialLoading));
    result.add((covariance.trace() + Real(1e-20)).inverse(), covariance);
    return result;
  }
};

}  // namespace sottovoce::bss
