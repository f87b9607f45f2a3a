// The layers' sizes, and the weights as weights.bin holds them: little-endian floats, in this
// order.
#pragma once

#include "sottovoce/wearer/features.hpp"

namespace sottovoce::wearer {

inline constexpr int kBandWidth = 16;  ///< values for each band
inline constexpr int kGroups = 16;     ///< of four neighbouring bands
inline constexpr int kGroupInputs = kBands / kGroups * kBandWidth;
inline constexpr int kWidth = 32;  ///< values for each group, and for the whole frame
inline constexpr int kRegions = 4;
inline constexpr int kGroupMemory = 24;
inline constexpr int kOutputs = 4;

template <int Inputs, int Outputs, int Biases = 1>
struct Dense {
  float weights[Inputs][Outputs];
  float biases[Biases][Outputs];
};

struct Weights {
  Dense<kFeatures, kBandWidth> embed;
  Dense<kGroupInputs, kWidth, kGroups> group;
  float across[kGroups][kGroups];
  Dense<kWidth, kWidth> context;
  float pool[kRegions][kGroups];
  Dense<kRegions * kWidth, kWidth> summary;
  Dense<2 * kWidth, 4 * kWidth> frame_lstm;
  Dense<kWidth, kRegions * kWidth> broadcast;
  float unpool[kGroups][kRegions];
  Dense<kWidth + kGroupMemory, 4 * kGroupMemory> group_lstm;
  Dense<kGroupMemory, kGroupInputs> ungroup;
  float skip[kBandWidth][kBandWidth];
  float output[kOutputs][kBandWidth];
  float voice[kWidth];
  float last_biases[16];  ///< the outputs', then the voice's, then padding
};

/// One network, finished three ways: each has learned what its own linear filters do.
const Weights& offline_weights();
const Weights& online_weights();
const Weights& enhancer_weights();

}  // namespace sottovoce::wearer
