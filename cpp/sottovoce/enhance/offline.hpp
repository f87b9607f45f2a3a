// The enhancer on one block of aligned channels. It allocates nothing.
//
//   the denoiser ──▶ the wearer model, backwards ──▶ Projection ──▶ the wearer model, forwards
#pragma once

#include "sottovoce/denoise/offline/denoiser.hpp"
#include "sottovoce/enhance/fallback.hpp"
#include "sottovoce/enhance/mixer.hpp"
#include "sottovoce/enhance/projection.hpp"

namespace sottovoce::offline {

class Enhancer {
 public:
  struct Weights {
    const wearer::Weights &denoiser, &enhancer;
  };

  /// `arena` needs the bytes that `size` gives.
  Enhancer(const Plan& plan, Weights weights, Arena arena)
      : Enhancer(with_clean_body(plan, weights.denoiser, arena), arena, true) {
    const FlushDenormals flush;
    block_.analyse(kPrimary);
    block_.close_up();
    listener().backwards(weights.enhancer, kPrimary, block_.frames());
    project();
    listener().forwards(weights.enhancer, kPrimary, block_.frames());
    block_.note_voice();
  }

  static std::size_t size(const Plan& plan) {
    const std::size_t own = kAlignment - 1 + Enhancer(plan, {}, false).arena_.size();
    return Arena::aligned(plan.body.count * sizeof(float)) + std::max(own, Denoiser::size(plan));
  }

  const Block& block() const { return block_; }
  const Signal& clean_body() const { return plan_.body; }
  const Spectrogram& estimate() const { return projected_; }

  /// Writes the air channel less its noise. `out` must not be the air channel.
  void write(float* out) {
    const FlushDenormals flush;
    const Signal& air = plan_.air[0];
    const auto silent = [&](Index t) {
      return health::is_silent(air, block_.place(t), transform().hop());
    };
    const auto follow = [&](Index t) {
      fallback_->follow(listener().seen()[t], listener().verdicts()[t], silent(t),
                        transform().hop_seconds());
      return fallback_->share();
    };
    // In either direction the fallback comes on a syllable late, so each covers for the other.
    for (Index t = 0; t < block_.frames(); ++t) follow(t);
    for (Index t = block_.frames() - 1; t >= 0; --t) shares_[t] = follow(t);

    std::copy_n(air.samples, air.count, out);
    for (Index t = 0; t < block_.frames(); ++t) {
      const float share = std::max({follow(t), shares_[t], silent(t) ? 1.0F : 0.0F});
      block_.channels().body.get(t, body_), projected_.get(t, estimate_);
      transform().analyse(air, block_.place(t), air_);
      mixer_.keep_only_noise(block_.bands(), listener().verdicts()[t], share,
                             fallback_->equaliser(plan_.body.unit / air.unit), body_, estimate_,
                             air_);
      // Only a fault of ours could fail this, and the air channel is then kept.
      if (!std::isfinite(air_.re.sum() + air_.im.sum())) continue;
      transform().add(air_, -air.unit, block_.place(t), out, air.count);
    }
  }

 private:
  static constexpr wearer::Primary kPrimary = wearer::Primary::kAir;

  static Plan with_clean_body(Plan plan, const wearer::Weights& weights, Arena& arena) {
    auto* const clean = arena.take<float>(plan.body.count);
    Denoiser(plan, weights, arena).write(clean);
    plan.body = {clean, plan.body.count};
    plan.references = 1;
    return plan;
  }

  /// Unless it is `real`, this only measures the memory. The arena is passed by reference so that
  /// it is read after the plan has been made.
  Enhancer(const Plan& plan, const Arena& arena, bool real)
      : plan_(plan),
        arena_(arena),
        front_(plan_, arena_),
        grid_(real ? front_.prepare() : front_.largest_grid()),
        block_(plan_, transform(), grid_, arena_.zeroing()),
        projection_(grid_.bins(), transform().hop_seconds(), arena_, arena_, arena_),
        mixer_(grid_.bins(), arena_),
        fallback_(arena_.take<enhance::Fallback>()),
        shares_(arena_.take<float>(grid_.frames)),
        projected_(grid_, arena_),
        body_(arena_.spectrum(grid_.bins())),
        air_(arena_.spectrum(transform().hop())),
        estimate_(arena_.spectrum(grid_.bins())),
        other_half_(arena_.spectrum(grid_.bins())) {}

  const Listener& listener() const { return block_.listener(); }
  const Transform& transform() const { return front_.transform(); }

  /// The mean of two causal projections, one made in each direction, once the path is known.
  void project() {
    Spectrum air = air_.head(grid_.bins());
    const auto learn = [&](Index t) {
      block_.channels().body.get(t, body_), block_.channels().air[0].get(t, air);
      projection_.learn(block_.bands(), body_, air, listener().seen()[t], listener().verdicts()[t],
                        false);
    };
    const auto project = [&](Index t) {
      learn(t);
      projection_.project(block_.bands(), body_, air, listener().seen()[t], estimate_);
    };
    for (Index t = 0; t < block_.frames(); ++t) learn(t);
    for (Index t = block_.frames() - 1; t >= 0; --t) project(t), projected_.set(t, estimate_);
    for (Index t = 0; t < block_.frames(); ++t) {
      project(t), projected_.get(t, other_half_);
      estimate_.re = (estimate_.re + other_half_.re) / 2;
      estimate_.im = (estimate_.im + other_half_.im) / 2;
      projected_.set(t, estimate_);
      block_.bands().observe_estimate(estimate_, air, listener().seen()[t]);
    }
  }

  Plan plan_;
  Arena arena_;
  Front front_;
  Grid grid_;
  Block block_;
  enhance::Projection projection_;
  enhance::Mixer mixer_;
  enhance::Fallback* fallback_;
  float* shares_;
  Spectrogram projected_;
  Spectrum body_, air_, estimate_, other_half_;
};

}  // namespace sottovoce::offline
