// Settles the gain that ICA leaves unknown, from the mixing matrix W⁻¹.
#pragma once

#include "sottovoce/batch/strip.hpp"

namespace sottovoce::bss {

/// Scales row k of each matrix in `demixing`, (bin, row × channel), so that its output sounds as
/// it does at `microphones[k]`. The minimal distortion principle chooses microphone k.
template <class Real>
void project_back(MatrixView<std::complex<Real>> demixing, const std::vector<Index>& microphones,
                  Index threads = 1) {
  const auto size = static_cast<Index>(microphones.size());
  const Index strips = divide_up(demixing.rows, kLanes<Real>);
  Team team(std::min(threads, strips));
  team.run(strips, [&](Index strip, Index /*worker*/) {
    const Range bins = bins_of<Real>(strip, demixing.rows);
    const auto entry = [&](Index r, Index c) { return &demixing(bins.first, r * size + c); };
    const auto read = [&](Index r, Index c) {
      return Complex<Real>::gather(entry(r, c), demixing.stride, bins.size);
    };
    SmallMatrix<Real> w(size, size);
    for (Index r = 0; r < size; ++r) {
      for (Index c = 0; c < size; ++c) w(r, c) = read(r, c);
    }
    auto mixing = SmallMatrix<Real>::identity(size);
    solve(w.view(), mixing.view());
    for (Index r = 0; r < size; ++r) {
      for (Index c = 0; c < size; ++c) {
        (mixing(microphones[r], r) * read(r, c)).scatter(entry(r, c), demixing.stride, bins.size);
      }
    }
  });
}

}  // namespace sottovoce::bss
