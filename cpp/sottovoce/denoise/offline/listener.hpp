// Runs the causal wearer model over a whole block: backwards, and then forwards with what that
// found. So each frame is judged by what came after it as well as by what came before.
#pragma once

#include "sottovoce/core/arena.hpp"
#include "sottovoce/wearer/network.hpp"

namespace sottovoce::offline {

class Listener {
 public:
  Listener(Index frames, float hop_seconds, Arena& arena)
      : hop_seconds_(hop_seconds),
        seen_(arena.take<wearer::Observation>(frames)),
        verdicts_(arena.take<wearer::Verdict>(frames)),
        state_(arena.take<State>()) {}

  /// For the caller to fill in, one a frame.
  wearer::Observation* seen() const { return seen_; }
  /// Those of the last pass.
  wearer::Verdict* verdicts() const { return verdicts_; }

  /// Begins afresh.
  void backwards(const wearer::Weights& weights, wearer::Primary primary, Index frames) const {
    std::memset(static_cast<void*>(state_), 0, sizeof(State));
    for (Index t = 0; t < frames; ++t) {
      seen_[t].hints[1].setZero();
      state_->features.step(seen_[t], primary, hop_seconds_, state_->inputs);
    }
    for (Index t = frames - 1; t >= 0; --t) step(weights, primary, t);
  }

  void forwards(const wearer::Weights& weights, wearer::Primary primary, Index frames) const {
    for (Index t = 0; t < frames; ++t) {
      const wearer::Verdict& first = verdicts_[t];
      seen_[t].hints[1] = primary == wearer::Primary::kBody ? first.body_share : first.air_share;
      step(weights, primary, t);
    }
  }

 private:
  struct State {
    wearer::Features features;
    wearer::Network network;
    wearer::Inputs inputs;
    wearer::Network::Scratch scratch;
  };

  void step(const wearer::Weights& weights, wearer::Primary primary, Index t) const {
    state_->features.step(seen_[t], primary, hop_seconds_, state_->inputs);
    state_->network.step(weights, state_->inputs, state_->scratch, verdicts_[t]);
  }

  float hop_seconds_;
  wearer::Observation* seen_;
  wearer::Verdict* verdicts_;
  State* state_;
};

}  // namespace sottovoce::offline
