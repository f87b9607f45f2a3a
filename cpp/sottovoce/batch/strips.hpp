// All the bins at once, for the solvers whose source models tie the bins together.
#pragma once

#include <memory>

#include "sottovoce/batch/strip.hpp"

namespace sottovoce::bss {

/// Added to an output's power, whose mean is near 1, so that silence has a finite weight.
inline constexpr double kPowerFloor = 1e-6;

/// Room for a strip's 1/variance, [source](lane, frame), and then ones if there is a background.
template <class Real>
Buffer<Real> make_weights(const Problem<Real>& problem, Index lanes = kLanes<Real>) {
  Buffer<Real> weights(std::min(problem.sources + 1, problem.channels()), lanes, problem.frames());
  weights.fill(1);
  return weights;
}

template <class Real>
class Strips {
 public:
  /// With fewer sources than channels, the outputs start as the principal components.
  Strips(const Problem<Real>& problem, const Options& options)
      : problem_(problem),
        options_(options),
        team_(std::min(options.threads, groups())),
        storage_(new Complex<Real>[(problem.strips() + 1) * Strip<Real>::size(problem)]),
        strips_(problem.strips()) {
    visit([&](Strip<Real>& strip, Index /*group*/, Index /*worker*/) {
      const Index index = &strip - strips_.data();
      strip.load(problem, index, &storage_[index * Strip<Real>::size(problem)]);
      if (problem.sources < problem.channels()) strip.whiten();
    });
  }

  /// Sums over bins are made group by group, so that they do not depend on the number of threads.
  Index groups() const { return std::clamp<Index>(problem_.strips() / 4, 1, 16); }
  Index workers() const { return team_.size(); }

  /// Calls `work(strip, group, worker)` for every strip, in order within each group.
  template <class Work>
  void visit(const Work& work) {
    team_.run(groups(), [&](Index group, Index worker) {
      const Range mine = share(problem_.strips(), groups(), group);
      for (Index i = mine.first; i < mine.end(); ++i) work(strips_[i], group, worker);
      if (worker == 0) options_.poll();
    });
  }

  void store() const {
    for (const Strip<Real>& strip : strips_) strip.store(problem_);
  }

 private:
  const Problem<Real>& problem_;
  const Options& options_;
  Team team_;
  std::unique_ptr<Complex<Real>[]> storage_;
  std::vector<Strip<Real>> strips_;
};

}  // namespace sottovoce::bss
