// Prints one core's float32 GFLOP/s on multiply-adds that touch no memory.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "sottovoce/core/vector.hpp"

int main(int argc, char** /*argv*/) {
  using Vec = sottovoce::Vector<float>;
  constexpr int kChains = 12;  // More than latency times issue width on any current core.
  constexpr int kSteps = 2'000'000;
  const Vec decay = Vec::Constant(0.5F / static_cast<float>(argc));
  double best = 0;
  float checksum = 0;
  for (int round = 0; round < 100; ++round) {
    Vec sums[kChains];
    SOTTOVOCE_UNROLL
    for (int i = 0; i < kChains; ++i) sums[i].setConstant(static_cast<float>(i + round));
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < kSteps; ++step) {
      SOTTOVOCE_UNROLL
      for (auto& sum : sums) sum = sum * decay + decay;
    }
    SOTTOVOCE_UNROLL
    for (const auto& sum : sums) checksum += sum.sum();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2e-9 * Vec::SizeAtCompileTime * kChains * kSteps / seconds.count());
  }
  std::printf("%.1f\n", best);
  return checksum > 0 ? 0 : 1;
}
