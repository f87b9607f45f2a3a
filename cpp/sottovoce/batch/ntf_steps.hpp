// The three updates of IS-NTF over a whole recording, shared among threads.
#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "sottovoce/core/buffer.hpp"
#include "sottovoce/core/team.hpp"
#include "sottovoce/ntf/updates.hpp"

namespace sottovoce::ntf {

/// Which rows of the gains, (channel × source), and which templates are left as they are.
struct Frozen {
  std::vector<bool> gains;
  std::vector<bool> templates;
};

enum class Factor : std::uint8_t { kGains, kTemplates };

/// Frames are cut into chunks by the data's shape alone. Each chunk has its own statistics, and
/// they are summed in order, so the result does not depend on the number of threads.
inline Index chunk_count(Index frames, Index rank) {
  Index chunks = frames < 2 * kTallFrames ? 1 : 2;
  // With four frames a template, the statistics take half the memory that the frames do.
  while (chunks < 64 && frames / (2 * chunks) >= std::max(2 * kTallFrames, 4 * rank)) chunks *= 2;
  return chunks;
}

/// Storage for a model, or for anything else of its shape.
template <class Real, int Sources>
struct Factors {
  Factors(Index channels, Index frames, Index bins, const std::array<Range, Sources>& owners)
      : gains(channels, Sources, bins),
        templates(owners.back().end(), bins),
        activations(frames, owners.back().end()),
        sources(owners) {}

  Model<Real, Sources> model() {
    return {gains.tensor(), templates.matrix(), activations.matrix(), sources};
  }
  void fill(Real value) {
    for (Buffer<Real>* factor : {&gains, &templates, &activations}) factor->fill(value);
  }

  Buffer<Real> gains;
  Buffer<Real> templates;
  Buffer<Real> activations;
  std::array<Range, Sources> sources;
};

/// Updates `model` in place. `powers` and `model` are laid out as kernels/ntf.hpp asks, and the
/// caller may change their values between steps.
template <class Real, int Sources>
class Steps {
 public:
  Steps(TensorView<const Real> powers, const Model<Real, Sources>& model, Frozen frozen, Team& team)
      : powers_(powers),
        model_(model),
        frozen_(std::move(frozen)),
        team_(team),
        chunks_(chunk_count(frames(), rank())),
        losses_(chunks_),
        sums_(2 * chunks_, std::max(rank(), powers.count * Sources), bins()),
        frame_sums_(2 * team.size(), kTallFrames, rank()),
        scratch_(team.size(), scratch_size<Real>(Sources, frames(), bins())) {}

  bool learns(Factor factor) const { return learned(factor).size > 0; }

  /// From now on, templates and activations `extrapolate` in place of using an exponent, and keep
  /// their last steps in `steps`.
  void extrapolate_with(const Model<Real, Sources>& steps) { last_steps_ = steps; }

  /// Gathers the statistics for `update(factor)`. Returns the summed divergence if `WithLoss`.
  template <bool WithLoss = true>
  double gather(Factor factor) {
    return sweep([&](Range frames, Index chunk, Index worker) {
      return accumulate<WithLoss>(factor, frames, chunk, worker);
    });
  }

  void update(Factor factor, Exponent exponent) {
    const Range rows = learned(factor);
    const Index parts = std::min(rows.size, chunks_);
    team_.run(parts, [&](Index part, Index /*worker*/) {
      const Range mine = share(rows.size, parts, part);
      for (Index row = rows.first + mine.first; row < rows.first + mine.end(); ++row) {
        if (!frozen(factor)[row]) update_row(factor, row, exponent);
      }
    });
  }

  void update_activations(Exponent exponent) {
    sweep([&](Range frames, Index /*chunk*/, Index worker) {
      update_activations(frames, exponent, worker);
      return 0.0;
    });
  }

  /// `update_activations` and then `gather(next)`, each frame being fetched from memory once.
  double update_activations_and_gather(Exponent exponent, Factor next) {
    return sweep([&](Range frames, Index chunk, Index worker) {
      update_activations(frames, exponent, worker);
      return accumulate<true>(next, frames, chunk, worker);
    });
  }

 private:
  Index frames() const { return powers_.front.rows; }
  Index bins() const { return powers_.front.cols; }
  Index rank() const { return model_.templates.rows; }

  const std::vector<bool>& frozen(Factor factor) const {
    return factor == Factor::kGains ? frozen_.gains : frozen_.templates;
  }

  /// The shortest range that holds every row which is not frozen.
  Range learned(Factor factor) const {
    const std::vector<bool>& mask = frozen(factor);
    const Index first = std::find(mask.begin(), mask.end(), false) - mask.begin();
    const Index end = mask.rend() - std::find(mask.rbegin(), mask.rend(), false);
    return {first, std::max<Index>(end - first, 0)};
  }

  static Statistics<Real> pair(Buffer<Real>& buffer, Index i) {
    return {buffer.matrix(2 * i), buffer.matrix(2 * i + 1)};
  }

  /// Sums one row of every chunk's statistics into the first chunk's.
  Statistics<Real> total(Index row) {
    const Statistics<Real> sum = pair(sums_, 0).rows_in({row, 1});
    for (Index chunk = 1; chunk < chunks_; ++chunk) {
      const Statistics<Real> part = pair(sums_, chunk).rows_in({row, 1});
      sum.numerator.array() += part.numerator.array();
      sum.denominator.array() += part.denominator.array();
    }
    return sum;
  }

  void update_row(Factor factor, Index row, Exponent exponent) {
    const Statistics<Real> stats = total(row);
    if (factor == Factor::kGains) {
      apply(stats, exponent, model_.gains[row / Sources].rows_in({row % Sources, 1}));
    } else if (last_steps_) {
      extrapolate(stats, last_steps_->templates.rows_in({row, 1}),
                  model_.templates.rows_in({row, 1}));
    } else {
      apply(stats, exponent, model_.templates.rows_in({row, 1}));
    }
  }

  /// Sums `visit(frames, chunk, worker)` over blocks of frames that fit in cache.
  template <class Visit>
  double sweep(const Visit& visit) {
    team_.run(chunks_, [&](Index chunk, Index worker) {
      double loss = 0;
      in_pieces(share(frames(), chunks_, chunk), kTallFrames,
                [&](Range frames) { loss += visit(frames, chunk, worker); });
      losses_[chunk] = loss;
    });
    return std::accumulate(losses_.begin(), losses_.end(), 0.0);
  }

  template <bool WithLoss>
  double accumulate(Factor factor, Range block, Index chunk, Index worker) {
    const Statistics<Real> stats = pair(sums_, chunk);
    const Range rows = learned(factor);
    if (block.first == share(frames(), chunks_, chunk).first) stats.rows_in(rows).clear();
    const auto powers = powers_.rows_in(block);
    const auto model = model_.frames_in(block);
    Real* scratch = scratch_.matrix().row(worker);
    if constexpr (Sources > 1) {
      if (factor == Factor::kGains)
        return accumulate_gains<WithLoss>(powers, model, stats, scratch);
    }
    return accumulate_templates<WithLoss>(powers, model, rows, stats, scratch);
  }

  void update_activations(Range block, Exponent exponent, Index worker) {
    const auto model = model_.frames_in(block);
    const Statistics<Real> stats =
        pair(frame_sums_, worker).rows_in({0, block.size}).cols_in({0, model.activations.cols});
    stats.clear();
    accumulate_activations(powers_.rows_in(block), model, stats, scratch_.matrix().row(worker));
    if (last_steps_) {
      extrapolate(stats, last_steps_->activations.rows_in(block), model.activations);
    } else {
      apply(stats, exponent, model.activations);
    }
  }

  TensorView<const Real> powers_;
  Model<Real, Sources> model_;
  std::optional<Model<Real, Sources>> last_steps_;
  Frozen frozen_;
  Team& team_;
  Index chunks_;
  std::vector<double> losses_;
  Buffer<Real> sums_;
  Buffer<Real> frame_sums_;
  Buffer<Real> scratch_;
};

}  // namespace sottovoce::ntf
