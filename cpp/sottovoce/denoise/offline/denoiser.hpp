// The default denoiser, on one block of aligned channels. It allocates nothing.
//
//   the wearer model, backwards ──▶ the canceller and IS-NTF ──▶ the wearer model, forwards
//   (where is the voice?)           (what can be predicted?)     (how much of each to keep?)
#pragma once

#include "sottovoce/core/denormals.hpp"
#include "sottovoce/denoise/offline/block.hpp"
#include "sottovoce/denoise/offline/front.hpp"
#include "sottovoce/denoise/offline/joint.hpp"
#include "sottovoce/denoise/offline/restraint.hpp"

namespace sottovoce::offline {

class Denoiser {
 public:
  /// `arena` needs the bytes that `size` gives.
  Denoiser(const Plan& plan, const wearer::Weights& weights, Arena arena)
      : Denoiser(plan, arena, true) {
    const FlushDenormals flush;
    block_.analyse(wearer::Primary::kBody);
    listener().backwards(weights, wearer::Primary::kBody, block_.frames());
    if (block_.set_aside_faults())
      listener().backwards(weights, wearer::Primary::kBody, block_.frames());
    if (block_.frames() == 0) return;
    cancel();
    listener().forwards(weights, wearer::Primary::kBody, block_.frames());
    block_.note_voice();
  }

  static std::size_t size(const Plan& plan) {
    Denoiser measured(plan, {}, false);
    const Joint joint(measured.block_.channels(), plan.model.compact, measured.arena_);
    return kAlignment - 1 + measured.arena_.size();
  }

  const Block& block() const { return block_; }
  const Spectrogram& estimate() const { return estimate_; }

  /// Writes the body channel less its noise, so that whatever was not worked on is kept exactly.
  void write(float* out) {
    const FlushDenormals flush;
    if (out != plan_.body.samples) std::copy_n(plan_.body.samples, plan_.body.count, out);
    const Restraint restraint(listener(), block_.frames());
    for (Index t = 0; t < block_.frames(); ++t) {
      block_.channels().body.get(t, body_), estimate_.get(t, change_);
      Change change = restraint.change(t);
      // With no voice in the references there is no doubt for the wearer model to settle.
      if (plan_.voiceless[0]) change.of_body.setConstant(-1), change.of_estimate.setOnes();
      block_.bands().spread(change.of_body, of_body_.data(), of_body_.size());
      block_.bands().spread(change.of_estimate, of_estimate_.data(), of_estimate_.size());
      change_.re = of_body_ * body_.re + of_estimate_ * change_.re;
      change_.im = of_body_ * body_.im + of_estimate_ * change_.im;
      front_.transform().add(change_, plan_.body.unit, block_.place(t), out, plan_.body.count);
    }
  }

 private:
  /// Unless it is `real`, this only measures the memory.
  Denoiser(const Plan& plan, Arena arena, bool real)
      : plan_(plan),
        arena_(arena),
        front_(plan, arena_),
        grid_(real ? front_.prepare() : front_.largest_grid()),
        block_(plan, front_.transform(), grid_, arena_.zeroing()),
        body_(arena_.spectrum(grid_.bins())),
        change_(arena_.spectrum(grid_.bins())),
        of_body_(arena_.array(grid_.bins())),
        of_estimate_(arena_.array(grid_.bins())) {}

  const Listener& listener() const { return block_.listener(); }

  void cancel() {
    Joint joint(block_.channels(), plan_.model.compact, arena_.zeroing());
    joint.steering().read(block_.bands(), listener().seen(), listener().verdicts());
    joint.fit(front_.transform().bin_hz());
    estimate_ = joint.speech();
    block_.observe(estimate_, block_.channels().body);
    joint.steering().hint(joint.wiener_gain(), listener().seen());
  }

  const Plan& plan_;
  Arena arena_;
  Front front_;
  Grid grid_;
  Block block_;
  Spectrum body_;
  Spectrum change_;
  Array of_body_;
  Array of_estimate_;
  Spectrogram estimate_;
};

}  // namespace sottovoce::offline
