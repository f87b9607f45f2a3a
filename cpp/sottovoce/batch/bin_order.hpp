// Puts the sources of every bin in the same order, by correlating their envelopes over time.
//
// An envelope is a source's share of its bin's power. Neighbouring bins are matched first, then
// neighbouring pairs, and so on, which needs no starting guess. Each bin is then matched again
// with all the others, and with ever nearer ones, since a voice's low and high bands differ.
#pragma once

#include <complex>
#include <numeric>
#include <vector>

#include "sottovoce/bss/envelopes.hpp"
#include "sottovoce/core/buffer.hpp"
#include "sottovoce/core/products.hpp"
#include "sottovoce/core/team.hpp"

namespace sottovoce::bss {

namespace detail {

inline constexpr Index kBandCounts[] = {1, 12, 48, 192};
inline constexpr Index kRounds = 3;
/// Frames under this share of the mean power count for less.
inline constexpr double kQuietFrame = 0.03;

template <class Real>
class BinSorter {
 public:
  using Spectra = std::vector<StridedView<const std::complex<Real>>>;

  BinSorter(const Spectra& spectra, Team& team, const std::function<void()>& poll)
      : sources_(static_cast<Index>(spectra.size())),
        frames_(spectra[0].rows),
        bins_(spectra[0].cols),
        team_(team),
        poll_(poll),
        envelopes_(bins_, sources_, frames_),
        scratch_(2 * team.size(), sources_, frames_),
        orders_(bins_) {
    for (Order& order : orders_) std::iota(order.begin(), order.end(), 0);
    measure(spectra);
  }

  const std::vector<Order>& orders() const { return orders_; }

  /// Matches each odd band of `width` bins, as a whole, with the band below it.
  void join_pairs(Index width) {
    for_bands(2 * width, [&](Range bins, Index worker) {
      const Range upper = overlap(bins, {bins.first + width, width});
      const MatrixView<Real> lower_sum = scratch_.matrix(2 * worker);
      const MatrixView<Real> upper_sum = scratch_.matrix(2 * worker + 1);
      sum({bins.first, bins.size - upper.size}, lower_sum);
      sum(upper, upper_sum);
      const Order change = match(upper_sum, lower_sum);
      for (Index bin = upper.first; bin < upper.end(); ++bin) {
        const Order old = orders_[bin];
        for (Index k = 0; k < sources_; ++k) orders_[bin][k] = old[change[k]];
      }
    });
  }

  /// Matches each bin with the others in its band of `width` bins and in the bands on either side.
  void match_neighbours(Index width) {
    Buffer<Real> sums(divide_up(bins_, width) + 2, sources_, frames_);
    const auto band = [&](Index bin, Index step) { return sums.matrix(bin / width + 1 + step); };
    for (Index round = 0; round < kRounds; ++round) {
      for_bands(width, [&](Range bins, Index /*worker*/) { sum(bins, band(bins.first, 0)); });
      for_bands(kTaskBins, [&](Range bins, Index worker) {
        const MatrixView<Real> others = scratch_.matrix(2 * worker);
        for (Index bin = bins.first; bin < bins.end(); ++bin) {
          for (Index k = 0; k < sources_; ++k) {
            row(others, k) = row(band(bin, -1), k) + row(band(bin, 0), k) + row(band(bin, 1), k) -
                             row(envelopes_.matrix(bin), orders_[bin][k]);
          }
          orders_[bin] = match(envelopes_.matrix(bin), others);
        }
      });
    }
  }

 private:
  static constexpr Index kTaskBins = 8;
  static constexpr Index kTaskFrames = 8;

  auto row(MatrixView<Real> matrix, Index r) const {
    return Eigen::Map<Eigen::Array<Real, Eigen::Dynamic, 1>>(matrix.row(r), frames_);
  }

  template <class Visit>
  void for_bands(Index width, const Visit& visit) {
    team_.run(divide_up(bins_, width), [&](Index band, Index worker) {
      visit(overlap({0, bins_}, {band * width, width}), worker);
      if (worker == 0) poll_();
    });
  }

  /// In double, because a float's square may leave float's range.
  static double power(std::complex<double> y) { return y.real() * y.real() + y.imag() * y.imag(); }

  void measure(const Spectra& spectra) {
    Eigen::ArrayXd energies = Eigen::ArrayXd::Zero(frames_);
    team_.run(divide_up(frames_, kTaskFrames), [&](Index task, Index /*worker*/) {
      const Range frames = overlap({0, frames_}, {task * kTaskFrames, kTaskFrames});
      for (const auto& source : spectra) {
        for (Index bin = 0; bin < bins_; ++bin) {
          for (Index t = frames.first; t < frames.end(); ++t) energies[t] += power(source(t, bin));
        }
      }
    });
    const double scale = 1 / (energies.mean() + std::numeric_limits<double>::min());
    Buffer<Real> activity(1, frames_);
    row(activity.matrix(), 0) =
        (scale * energies / (scale * energies + kQuietFrame)).template cast<Real>();

    for_bands(kTaskBins, [&](Range bins, Index worker) {
      const TensorView<Real> envelopes = envelopes_.tensor();
      for (Index k = 0; k < sources_; ++k) {
        for (Index t = 0; t < frames_; ++t) {
          for (Index bin = bins.first; bin < bins.end(); ++bin) {
            envelopes[bin](k, t) = static_cast<Real>(scale * power(spectra[k](t, bin)));
          }
        }
      }
      for (Index bin = bins.first; bin < bins.end(); ++bin) {
        to_envelopes<Real>(envelopes[bin], frames_, activity.matrix(), scratch_.matrix(2 * worker));
      }
    });
  }

  void sum(Range bins, MatrixView<Real> out) {
    for (Index k = 0; k < sources_; ++k) {
      row(out, k).setZero();
      for (Index bin = bins.first; bin < bins.end(); ++bin) {
        row(out, k) += row(envelopes_.matrix(bin), orders_[bin][k]);
      }
    }
  }

  Order match(MatrixView<const Real> envelopes, MatrixView<const Real> targets) const {
    Real correlations[kMaxChannels * kMaxChannels];
    std::fill_n(correlations, sources_ * sources_, 0);
    const MatrixView<Real> scores{correlations, sources_, sources_, sources_};
    add_dot_products<Real>(envelopes, targets, scores);
    return best_order<Real>(scores);
  }

  Index sources_;
  Index frames_;
  Index bins_;
  Team& team_;
  const std::function<void()>& poll_;
  Buffer<Real> envelopes_;  ///< [bin](source, frame)
  Buffer<Real> scratch_;
  std::vector<Order> orders_;
};

}  // namespace detail

/// An order for each bin of `spectra`, [source](frame, bin).
template <class Real>
std::vector<Order> order_bins(
    const std::vector<StridedView<const std::complex<Real>>>& spectra, Index threads = 1,
    const std::function<void()>& poll = [] {}) {
  const Index bins = spectra[0].cols;
  Team team(std::min(threads, bins));
  detail::BinSorter<Real> sorter(spectra, team, poll);
  for (Index width = 1; width < bins; width *= 2) sorter.join_pairs(width);
  for (const Index bands : detail::kBandCounts) sorter.match_neighbours(divide_up(bins, bands));
  return sorter.orders();
}

}  // namespace sottovoce::bss
