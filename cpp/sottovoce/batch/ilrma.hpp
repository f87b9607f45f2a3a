// ILRMA (Kitamura and others, 2016): a source's variance is an IS-NMF model of its own power.
//
// Vectors run along frames here, so IS-NMF is given the transposed problem, in which templates and
// activations swap names. A strip's demixing matrices, its templates and its share of the
// activations' statistics are then all found in one visit, while it is in cache.
#pragma once

#include "sottovoce/batch/strips.hpp"
#include "sottovoce/ntf/rows.hpp"

namespace sottovoce::bss {

/// Where the model of one source starts.
template <class Real>
struct Factors {
  StridedView<const Real> templates;    ///< (bin, template)
  StridedView<const Real> activations;  ///< (template, frame)
};

namespace detail {

template <class Real>
class LowRankSource {
 public:
  LowRankSource(const Factors<Real>& start, Index groups)
      : rank_(start.templates.cols),
        frames_(start.activations.cols),
        groups_(groups),
        templates_(start.templates.rows, rank_),
        activations_(rank_, frames_),
        template_sums_(2 * groups, kLanes<Real>, rank_),
        activation_sums_(2 * groups, rank_, frames_) {
    copy(start.templates, templates_.matrix());
    copy(start.activations, activations_.matrix());
  }

  void write_weights(Range bins, MatrixView<Real> weights) {
    ntf::write_precision(transposed_model(bins), weights);
  }

  /// Updates the templates of `bins`, and adds to the `group`'s statistics for the activations.
  void learn(Range bins, MatrixView<Real> power, MatrixView<Real> weights, Index group) {
    const ntf::Model<Real, 1> model = transposed_model(bins);
    const auto sums = pair(template_sums_, group).rows_in({0, bins.size});
    sums.clear();
    ntf::accumulate_row_activations<Real>(power, weights, model, sums);
    ntf::apply(sums, ntf::Exponent::kHalf, model.activations);
    ntf::accumulate_row_templates<Real>(power, model, pair(activation_sums_, group));
  }

  /// It also scales the model to a mean of 1, and the outputs will follow.
  void update_activations() {
    const ntf::Statistics<Real> total = pair(activation_sums_, 0);
    for (Index group = 1; group < groups_; ++group) {
      total.numerator.array() += pair(activation_sums_, group).numerator.array();
      total.denominator.array() += pair(activation_sums_, group).denominator.array();
    }
    ntf::apply(total, ntf::Exponent::kHalf, activations_.matrix());
    activation_sums_.fill(0);
    auto templates = templates_.matrix().array();
    auto activations = activations_.matrix().array();
    for (Index k = 0; k < rank_; ++k) {  // Or the two could drift apart until one overflowed.
      const Real size = templates.col(k).mean() + Real(ntf::kModelFloor);
      templates.col(k) /= size;
      activations.row(k) *= size;
    }
    activations *= static_cast<Real>(frames_) / activations.sum();
  }

 private:
  ntf::Model<Real, 1> transposed_model(Range bins) {
    return {{}, activations_.matrix(), templates_.matrix().rows_in(bins), {Range{0, rank_}}};
  }
  static ntf::Statistics<Real> pair(Buffer<Real>& sums, Index group) {
    return {sums.matrix(2 * group), sums.matrix(2 * group + 1)};
  }

  Index rank_;
  Index frames_;
  Index groups_;
  Buffer<Real> templates_;
  Buffer<Real> activations_;
  Buffer<Real> template_sums_;
  Buffer<Real> activation_sums_;
};

}  // namespace detail

template <class Real>
void ilrma(const Problem<Real>& problem, const std::vector<Factors<Real>>& starts,
           const Options& options) {
  Strips<Real> strips(problem, options);
  std::vector<Buffer<Real>> weights(strips.workers(), make_weights(problem));
  std::vector<Buffer<Real>> powers(strips.workers(),
                                   {problem.sources, kLanes<Real>, problem.frames()});
  std::vector<detail::LowRankSource<Real>> sources;
  sources.reserve(starts.size());
  for (const Factors<Real>& start : starts) sources.emplace_back(start, strips.groups());

  // Each pass ends by fitting the models for the next, so the first one does no more than that.
  for (Index pass = 0; pass <= options.iterations; ++pass) {
    strips.visit([&](Strip<Real>& strip, Index group, Index worker) {
      const TensorView<Real> weight = weights[worker].tensor();
      const PowerSink<Real> sink{powers[worker].tensor(), Real(kPowerFloor)};
      for (Index k = 0; k < problem.sources; ++k) sources[k].write_weights(strip.bins(), weight[k]);
      pass == 0 ? strip.measure(sink) : strip.project(weight, sink);
      for (Index k = 0; k < problem.sources; ++k) {
        sources[k].learn(strip.bins(), sink.powers[k], weight[k], group);
      }
    });
    for (auto& source : sources) source.update_activations();
  }
  strips.store();
}

}  // namespace sottovoce::bss
