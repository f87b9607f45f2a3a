// The short-time transform of a whole block: a square-root Hann window of about 64 ms, at half
// overlap. Frame t is centred on sample t × hop.
#pragma once

#include "sottovoce/core/fft.hpp"

namespace sottovoce::offline {

/// A caller's channel, and how to centre it and bring it to unit power.
struct Signal {
  Signal() = default;
  Signal(const float* values, Index size) : samples(values), count(size) {
    const auto all = part({0, count});
    const float peak = count == 0 ? 0 : all.abs().maxCoeff<Eigen::PropagateNaN>();
    finite = std::isfinite(peak);
    if (!finite || peak < std::numeric_limits<float>::min()) return;
    // In pieces and relative to the peak, so that the sums neither lose digits nor overflow.
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      in_pieces({0, count}, 1024,
                [&](Range piece) { sum += term(part(piece) * (1 / peak)).sum(); });
      return static_cast<float>(sum / static_cast<double>(count));
    };
    const float mean = mean_of([](const auto& x) { return x; });
    offset = peak * mean;
    unit = peak * std::sqrt(mean_of([=](const auto& x) { return (x - mean).square(); }));
    is_constant = unit < std::numeric_limits<float>::min();
    if (is_constant) unit = 1;
  }

  Eigen::Map<const Eigen::ArrayXf> part(Range range) const {
    return {samples + range.first, range.size};
  }
  auto scaled(Range range) const { return (part(range) - offset) * (1 / unit); }

  const float* samples = nullptr;
  Index count = 0;
  float offset = 0;
  float unit = 1;
  bool finite = true;
  bool is_constant = true;
};

class Transform {
 public:
  /// Half of the window: the size nearest to 32 ms whose transform is quick.
  static constexpr Index hop_at(Index rate) {
    Index best = 0;
    const auto miss = [=](Index hop) {
      return std::max(125 * hop - 4 * rate, 4 * rate - 125 * hop);
    };
    for (Index power = 32; power <= rate; power *= 2) {
      for (const Index odd : {4, 5, 6}) best = miss(odd * power) < miss(best) ? odd * power : best;
    }
    return best;
  }

  Transform(Index rate, Arena& arena)
      : hop_(hop_at(rate)),
        seconds_(static_cast<float>(hop_) / static_cast<float>(rate)),
        fft_(2 * hop_, arena.take<float>(Fft::work_size(2 * hop_)), arena),
        window_(arena.array(2 * hop_)) {}

  void prepare() {
    fft_.prepare();
    const auto size = static_cast<float>(window_.size());
    window_ = (Eigen::ArrayXf::LinSpaced(window_.size(), 0, size - 1) * (kPi / size)).sin();
  }

  /// Also the number of bins.
  Index hop() const { return hop_; }
  float hop_seconds() const { return seconds_; }
  float bin_hz() const { return 0.5F / seconds_; }
  Index frames(Index samples) const { return divide_up(samples, hop_) + 1; }

  /// The samples of a signal of `count` that lie under a frame.
  Range under(Index frame, Index count) const {
    return overlap({0, count}, {(frame - 1) * hop_, 2 * hop_});
  }

  void analyse(const Signal& signal, Index frame, const Spectrum& out) const {
    const Range samples = under(frame, signal.count);
    const Index first = samples.first - (frame - 1) * hop_;
    Array framed = fft_.signal();
    if (samples.size < framed.size()) framed.setZero();
    framed.segment(first, samples.size) =
        window_.segment(first, samples.size) * signal.scaled(samples) * (1 / gain());
    fft_.forward(out);
  }

  /// Adds `unit` times a frame to the `count` samples of `out`.
  void add(const Spectrum& spectrum, float unit, Index frame, float* out, Index count) const {
    const Range samples = under(frame, count);
    const Index first = samples.first - (frame - 1) * hop_;
    fft_.inverse(spectrum);
    Eigen::Map<Eigen::ArrayXf>(out + samples.first, samples.size) +=
        unit * (gain() * window_ * fft_.signal()).segment(first, samples.size);
  }

 private:
  float gain() const { return std::sqrt(static_cast<float>(hop_)); }

  Index hop_;
  float seconds_;
  Fft fft_;
  Array window_;
};

}  // namespace sottovoce::offline
