// One pass of the E-step over all points, and the M-step that follows from it.
#pragma once

#include "sottovoce/batch/gmm_data.hpp"
#include "sottovoce/core/log_sum.hpp"

namespace sottovoce::gmm {

template <class Real>
class Steps {
 public:
  Steps(const Tiles<Real>& tiles, const Eigen::ArrayXd& centre, Index components, Team& team)
      : tiles_(tiles),
        team_(team),
        chunks_(tiles.count()),
        centre_(centre.cast<Real>()),
        central_(components),
        moment_count_(moment_count(tiles.dimensions())),
        scratch_(team.size(), Scratch{{components, kTile<Real>},
                                      {moment_count_ - 1, kTile<Real>},
                                      std::vector<Vector<Real>>(components * moment_count_),
                                      std::vector<Index>(components)}),
        moments_(components * moment_count_, chunks_.count()),
        log_likelihoods_(chunks_.count()) {}

  /// Returns the mean negative log-likelihood. `maximise` may follow only if `gather` is set.
  double expect(const Components<Real>& model, bool gather) {
    for (Index k = 0; k < model.means.rows; ++k) {
      const auto offset = (model.means.array().row(k) - centre_) * model.scales.array().row(k);
      central_[k] = offset.abs().maxCoeff() < kCentralReach;
    }
    team_.run(chunks_.count(), [&](Index chunk, Index worker) {
      Scratch& scratch = scratch_[worker];
      for (Vector<Real>& lanes : scratch.moments) lanes.setZero();
      log_likelihoods_[chunk] = 0;
      for (Index t = chunks_[chunk].first; t < chunks_[chunk].end(); ++t) {
        Evidence<Real> evidence;
        log_densities(tiles_[t], model, scratch.shares.matrix());
        to_shares(scratch.shares.matrix(), evidence);
        if (gather) gather_moments(t, model, evidence, scratch);
        log_likelihoods_[chunk] += log_likelihood(evidence, tiles_.filled(t));
      }
      for (Index i = 0; i < moments_.rows(); ++i) moments_(i, chunk) = scratch.moments[i].sum();
    });
    return -log_likelihoods_.sum() / static_cast<double>(tiles_.points());
  }

  void maximise(const Mixture<Real>& mixture, const Eigen::ArrayXd& floors) {
    for (Index chunk = 1; chunk < moments_.cols(); ++chunk) moments_.col(0) += moments_.col(chunk);
    for (Index k = 0; k < mixture.means.rows; ++k) {
      const double* moments = &moments_(k * moment_count_, 0);
      Real* mean = mixture.means.row(k);
      mixture.weights[k] = static_cast<Real>(moments[0] / static_cast<double>(tiles_.points()));
      apply(moments, central_[k] ? centre_.data() : mean, floors.data(), floors.size(), mean,
            mixture.variances.row(k));
    }
  }

 private:
  /// A component within about this many of its deviations of the data's centre takes its moments
  /// about that centre, which is quicker and costs at most two digits. Others use their own mean.
  static constexpr Real kCentralReach = 8;
  /// Posteriors that add up to less over a tile are left out. In many dimensions most do.
  static constexpr Real kNegligible = std::numeric_limits<Real>::epsilon();

  struct Scratch {
    Buffer<Real> shares;                ///< (component, point)
    Buffer<Real> terms;                 ///< (2 dimensions, point)
    std::vector<Vector<Real>> moments;  ///< (component, moment), lane by lane
    std::vector<Index> waiting;         ///< The central components that matter to a tile.
  };

  SOTTOVOCE_FLATTEN void gather_moments(Index t, const Components<Real>& model,
                                        const Evidence<Real>& evidence, Scratch& scratch) const {
    const MatrixView<Real> shares = scratch.shares.matrix();
    const MatrixView<Vector<Real>> moments{scratch.moments.data(), shares.rows, moment_count_,
                                           moment_count_};
    Eigen::Array<Real, kTile<Real>, 1> inverse_totals = evidence.total.inverse();
    inverse_totals.tail(kTile<Real> - tiles_.filled(t)).setZero();
    const auto add = [&](const Real* origin, const Index* components, Index count) {
      expand(tiles_[t], origin, scratch.terms.matrix());
      accumulate<Real>(scratch.terms.matrix(), shares, components, count, moments);
    };
    Index waiting = 0;
    for (Index k = 0; k < shares.rows; ++k) {
      const Vector<Real> count = to_posteriors(shares.row(k), inverse_totals.data());
      if (count.sum() < kNegligible) continue;
      moments(k, 0) += count;
      if (central_[k]) {
        scratch.waiting[waiting++] = k;
      } else {
        add(model.means.row(k), &k, 1);
      }
    }
    if (waiting > 0) add(centre_.data(), scratch.waiting.data(), waiting);
  }

  SOTTOVOCE_FLATTEN static double log_likelihood(Evidence<Real>& evidence, Index filled) {
    evidence.largest.tail(kTile<Real> - filled).setZero();
    evidence.total.tail(kTile<Real> - filled).setOnes();
    // A total lies between 1 and the number of components, so eight can share one logarithm.
    constexpr Index kEighth = kTile<Real> / 8;
    Eigen::Array<Real, kEighth, 1> products = evidence.total.template head<kEighth>();
    for (Index i = 1; i < 8; ++i) products *= evidence.total.template segment<kEighth>(i * kEighth);
    LogSum<Real> logs;
    for (Index i = 0; i < kEighth; i += kLanes<Real>) logs.add(load(&products[i]));
    return logs.total() + static_cast<double>(EIGEN_LN2) * evidence.largest.sum();
  }

  const Tiles<Real>& tiles_;
  Team& team_;
  Chunks chunks_;
  Eigen::Array<Real, 1, Eigen::Dynamic> centre_;
  std::vector<bool> central_;
  Index moment_count_;
  std::vector<Scratch> scratch_;    ///< (worker)
  Eigen::ArrayXXd moments_;         ///< (moment, chunk)
  Eigen::ArrayXd log_likelihoods_;  ///< (chunk)
};

}  // namespace sottovoce::gmm
