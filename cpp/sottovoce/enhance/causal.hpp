// The causal enhancer's work on one frame, apart from its transforms. Frames come 16 ms apart.
#pragma once

#include "sottovoce/enhance/projection.hpp"

namespace sottovoce::enhance {

class Causal {
 public:
  static constexpr float kSeconds = 0.016F;

  /// Nothing in it lasts beyond a frame, so several may share it.
  struct Scratch {
    wearer::Observation seen;
    wearer::Verdict verdict;
    wearer::Inputs inputs;
    wearer::Network::Scratch network;
  };

  Causal(Index bins, Arena& learned, Arena& recent, Arena& scratch)
      : model_(recent.take<Model>()), projection_(bins, kSeconds, learned, recent, scratch) {}

  /// Writes the `projected` voice, and leaves what was seen and the verdict in `scratch`.
  void step(const wearer::Weights& weights, const wearer::Bands& bands, const Spectrum& body,
            const Spectrum& air, bool frozen, Spectrum& projected, Scratch& scratch) {
    bands.observe(body, air, scratch.seen);
    projection_.project(bands, body, air, scratch.seen, projected);
    bands.observe_estimate(projected, air, scratch.seen);
    model_->features.step(scratch.seen, wearer::Primary::kAir, kSeconds, scratch.inputs);
    model_->network.step(weights, scratch.inputs, scratch.network, scratch.verdict);
    projection_.learn(bands, body, air, scratch.seen, scratch.verdict, frozen);
  }

 private:
  struct Model {
    wearer::Features features;
    wearer::Network network;
  };

  Model* model_;
  Projection projection_;
};

}  // namespace sottovoce::enhance
