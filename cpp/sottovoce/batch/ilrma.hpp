// ILRMA (Kitamura and others, 2016): a source's variance is an IS-NMF model of its own power.
#pragma once

#include <deque>

#include "sottovoce/batch/ntf_steps.hpp"
#include "sottovoce/batch/strip.hpp"

namespace sottovoce::bss {

/// Where the model of one source starts.
template <class Real>
struct Factors {
  StridedView<const Real> templates;    ///< (template, bin)
  StridedView<const Real> activations;  ///< (frame, template)
};

namespace detail {

template <class Real>
class LowRankSource {
 public:
  LowRankSource(const Factors<Real>& start, MatrixView<const Real> power, Team& team)
      : rank_(start.templates.rows),
        bins_(start.templates.cols),
        templates_(rank_, bins_),
        activations_(start.activations.rows * rank_),
        model_{{},
               templates_.matrix(),
               {activations_.data(), start.activations.rows, rank_, rank_},
               {Range{0, rank_}}},
        steps_({power}, model_, {{}, std::vector<bool>(rank_, false)}, team) {
    copy(start.templates, model_.templates);
    copy(start.activations, model_.activations);
  }

  /// One step of IS-NMF. The model is then scaled to a mean of 1, and the outputs will follow it.
  void update() {
    steps_.update_activations_and_gather(ntf::Exponent::kHalf, ntf::Factor::kTemplates);
    steps_.update(ntf::Factor::kTemplates, ntf::Exponent::kHalf);
    Real sum = 0;
    for (Index k = 0; k < rank_; ++k) {
      sum += model_.templates.array().row(k).sum() * model_.activations.array().col(k).mean();
    }
    model_.templates.array() *= static_cast<Real>(bins_) / sum;
  }

  SOTTOVOCE_FLATTEN void write_weights(Index strip, Index source, Weights<Real>& weights) const {
    for (Index t = 0; t < model_.activations.rows; ++t) {
      Vector<Real> variance = Vector<Real>::Constant(Real(ntf::kModelFloor));
      for (Index k = 0; k < rank_; ++k) {
        variance += model_.activations(t, k) * load(&model_.templates(k, strip * kLanes<Real>));
      }
      weights(t, source) = variance.inverse();
    }
  }

 private:
  Index rank_;
  Index bins_;
  Buffer<Real> templates_;
  std::vector<Real> activations_;
  ntf::Model<Real, 1> model_;
  ntf::Steps<Real, 1> steps_;
};

}  // namespace detail

template <class Real>
void ilrma(const Problem<Real>& problem, const std::vector<Factors<Real>>& starts,
           const Options& options) {
  Team team(std::min(options.threads, problem.strips()));
  Strips<Real> strips(problem, team);
  std::vector<Weights<Real>> weights(team.size(), Weights<Real>(problem));
  Buffer<Real> powers(problem.sources, problem.frames(), problem.bins());
  std::deque<detail::LowRankSource<Real>> sources;  // They point into themselves, and cannot move.
  for (Index k = 0; k < problem.sources; ++k)
    sources.emplace_back(starts[k], powers.matrix(k), team);

  team.run(problem.strips(),
           [&](Index strip, Index /*worker*/) { strips.write_powers(strip, powers.tensor()); });
  for (Index iteration = 0; iteration < options.iterations; ++iteration) {
    for (auto& source : sources) source.update();
    team.run(problem.strips(), [&](Index strip, Index worker) {
      for (Index k = 0; k < problem.sources; ++k)
        sources[k].write_weights(strip, k, weights[worker]);
      strips[strip].project(weights[worker]);
      strips.write_powers(strip, powers.tensor());
    });
    options.poll();
  }
  strips.store();
}

}  // namespace sottovoce::bss
