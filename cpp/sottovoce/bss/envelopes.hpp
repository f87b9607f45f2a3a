// What the ordering of bins compares, and how it chooses.
#pragma once

#include <array>
#include <bitset>

#include "sottovoce/bss/bin_algebra.hpp"

namespace sottovoce::bss {

/// Cells under this share of their bin's mean power count for less.
inline constexpr double kQuietCell = 3e-4;

/// Turns one bin's `powers`, (source, frame), into envelopes: each source's share of the power,
/// less its mean, at unit energy in all. A share means nothing in a pause, so each frame counts by
/// its `activity`, from 0 to 1. Columns must be padded with zeros.
template <class Real>
SOTTOVOCE_FLATTEN void to_envelopes(MatrixView<Real> powers, Index frames,
                                    MatrixView<const Real> activity, MatrixView<Real> scratch) {
  constexpr Real kTiny = Real(1e-30);
  auto heard = scratch.array().row(0);
  heard.setZero();
  for (Index k = 0; k < powers.rows; ++k) heard += powers.array().row(k);
  const Real floor = Real(kQuietCell) * heard.sum() / static_cast<Real>(frames) + kTiny;
  for (Index k = 0; k < powers.rows; ++k)
    powers.array().row(k) *= activity.array().row(0) / (heard + floor);
  heard *= activity.array().row(0) / (heard + floor);
  const Real total = heard.sum() + kTiny;
  Real energy = 0;
  for (Index k = 0; k < powers.rows; ++k) {
    auto share = powers.array().row(k);
    share -= heard * (share.sum() / total);
    // Halfway to unit length: an output that holds only noise should not count as a talker does.
    const Real length = std::sqrt(share.square().sum());
    share *= 1 / std::sqrt(length + kTiny);
    energy += length;
  }
  powers.array() *= 1 / std::sqrt(energy + Real(1e-3));
}

/// Entry k is the output that belongs in place k.
using Order = std::array<Index, kMaxChannels>;

/// The order with the highest Σ_k scores(order[k], k), by dynamic programming over subsets.
template <class Real>
Order best_order(MatrixView<const Real> scores) {
  constexpr unsigned kSets = 1U << unsigned{kMaxChannels};
  Real best[kSets];  // for each set of outputs, put in the first places
  unsigned last[kSets];
  const auto size = static_cast<unsigned>(scores.rows);
  const unsigned all = (1U << size) - 1;
  best[0] = 0;
  for (unsigned set = 1; set <= all; ++set) {
    const auto place = static_cast<Index>(std::bitset<kMaxChannels>(set).count()) - 1;
    last[set] = size;
    for (unsigned output = size; output-- > 0;) {  // Downwards, so that a tie changes nothing.
      if ((set >> output & 1U) == 0) continue;
      const Real score = best[set ^ (1U << output)] + scores(output, place);
      if (last[set] == size || score > best[set]) best[set] = score, last[set] = output;
    }
  }
  Order order{};
  for (unsigned set = all, place = size; set != 0; set ^= 1U << last[set]) {
    order[--place] = last[set];
  }
  return order;
}

}  // namespace sottovoce::bss
