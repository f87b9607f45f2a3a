// Forms the enhancer's output in one frame, as what must be taken from the air channel.
#pragma once

#include "sottovoce/wearer/network.hpp"

namespace sottovoce::enhance {

class Mixer {
 public:
  Mixer(Index bins, Arena& scratch) : gains_(scratch.array(bins)) {}

  /// With c the `projected` voice and s the fallback's `share`, the output is
  /// (1 - s) gain (air + blend (c - air)) + s equaliser body. `air` may have more bins than the
  /// others, and becomes itself less that output.
  void keep_only_noise(const wearer::Bands& bands, const wearer::Verdict& verdict, float share,
                       const wearer::Row& equaliser, const Spectrum& body,
                       const Spectrum& projected, Spectrum& air) {
    const Index bins = gains_.size();
    const wearer::Row gain = (1 - share) * verdict.gain;
    const auto add = [&](const wearer::Row& gains, const Spectrum& from) {
      bands.spread(gains, gains_.data(), bins);
      air.re.head(bins) -= gains_ * from.re.head(bins);
      air.im.head(bins) -= gains_ * from.im.head(bins);
    };
    add(gain * (1 - verdict.blend), air);
    add(gain * verdict.blend, projected);
    if (share > 0) add(share * equaliser, body);
    air.re.tail(air.re.size() - bins) *= 1 - bands.top(gain);
    air.im.tail(air.im.size() - bins) *= 1 - bands.top(gain);
  }

 private:
  Array gains_;
};

}  // namespace sottovoce::enhance
