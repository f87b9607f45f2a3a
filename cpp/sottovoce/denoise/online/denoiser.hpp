// The causal denoiser: blocks of any size in, the delayed body channel less its noise out.
#pragma once

#include <limits>
#include <new>

#include "sottovoce/core/denormals.hpp"
#include "sottovoce/denoise/online/noise_estimator.hpp"
#include "sottovoce/denoise/online/samples.hpp"

namespace sottovoce::stream {

/// A checked configuration.
struct Plan {
  int rate = 0;
  int preset = 0;
  SpeechModel model;

  sottovoce_status read(const sottovoce_config& config) {
    if (config.preset < 0 || config.preset >= static_cast<int>(std::size(kPresets)) ||
        (config.model == nullptr && config.model_size != 0)) {
      return SOTTOVOCE_BAD_ARGUMENT;
    }
    if (config.rate < kMinRate || config.rate > kMaxRate) return SOTTOVOCE_BAD_RATE;
    rate = config.rate;
    preset = config.preset;
    if (config.model == nullptr) return SOTTOVOCE_OK;
    return read_model(static_cast<const std::byte*>(config.model), config.model_size, model);
  }
};

class Denoiser {
 public:
  Denoiser(const Denoiser&) = delete;
  Denoiser& operator=(const Denoiser&) = delete;

  /// The bytes that `create` needs.
  static std::size_t size(const Plan& plan) {
    const Memory parts = Denoiser(plan, {}).memory_;
    return kAlignment - 1 + Arena::aligned(sizeof(Denoiser)) + parts.fixed.size() +
           parts.learned.size() + parts.heard.size() + parts.queued.size();
  }

  /// Builds a denoiser in `size(plan)` bytes of any alignment. It needs no destruction.
  static Denoiser* create(const Plan& plan, void* block) {
    const Memory parts = Denoiser(plan, {}).memory_;
    Arena whole = Arena::within(block);
    const auto cut = [&](const Arena& part) {
      return Arena(whole.take<std::byte>(static_cast<Index>(part.size())));
    };
    void* const place = whole.take<Denoiser>();
    auto* const denoiser = new (place)
        Denoiser(plan, {cut(parts.fixed), cut(parts.learned), cut(parts.heard), cut(parts.queued)});
    denoiser->estimator_.prepare(plan.model.templates);
    denoiser->reset();
    return denoiser;
  }

  Index latency() const { return 2 * layout_.hop; }

  /// `out` may be `body` or `air`. A `Sample` is a float or a 16-bit integer.
  template <class Sample>
  void process(const Sample* body, const Sample* air, Sample* out, std::size_t count) {
    while (count > 0) {
      const Index room = layout_.hop - queue_->filled;
      const auto piece = static_cast<Index>(std::min(count, static_cast<std::size_t>(room)));
      convert(body, piece, &body_[queue_->filled]);
      convert(air, piece, &air_[queue_->filled]);
      emit(out, piece);
      body += piece, air += piece, out += piece, count -= piece;
    }
  }

  /// Writes the last `latency()` samples and begins a new recording.
  template <class Sample>
  void flush(Sample* out) {
    for (Index left = latency(); left > 0;) {
      const Index piece = std::min<Index>(left, layout_.hop - queue_->filled);
      body_.segment(queue_->filled, piece) =
          air_.segment(queue_->filled, piece).setConstant(std::numeric_limits<float>::quiet_NaN());
      emit(out, piece);
      out += piece, left -= piece;
    }
    begin_recording();
  }

  void begin_recording() {
    memory_.heard.clear();
    memory_.queued.clear();
  }
  void reset() {
    memory_.learned.clear();
    begin_recording();
  }

  void set_frozen(bool frozen) { frozen_ = frozen; }
  void set_bypass(bool bypass) { bypass_ = bypass; }
  void set_max_attenuation(float decibels) { most_removed_ = 1 - std::pow(10.0F, -decibels / 20); }

  /// Whether this recording has had a second of sound, with the same samples in both channels.
  bool has_identical_channels() const { return !queue_->differed && queue_->same_seconds > 1; }

  const Memory& memory() const { return memory_; }

  /// Equal for denoisers whose memories mean the same.
  std::uint32_t fingerprint() const { return fingerprint_; }

 private:
  static constexpr float kFadeSeconds = 0.03F;

  struct Queue {
    std::int32_t filled;    // samples of the hop that is coming in
    std::int32_t begun;     // a hop has been processed
    std::int32_t differed;  // the channels have not always been the same
    float same_seconds;
    float removed;  // the share of the noise that is subtracted
  };

  Denoiser(const Plan& plan, const Memory& memory)
      : layout_(plan.rate, kPresets[plan.preset]),
        memory_(memory),
        estimator_(layout_, Templates::rank(plan.model.templates), memory_),
        queue_(memory_.queued.take<Queue>()),
        body_(memory_.queued.array(layout_.hop)),
        air_(memory_.queued.array(layout_.hop)),
        last_body_(memory_.queued.array(layout_.hop)),
        output_(memory_.queued.array(layout_.hop)),
        fingerprint_(static_cast<std::uint32_t>(plan.model.templates.rank) << 21U |
                     static_cast<std::uint32_t>(4 * plan.rate + plan.preset)) {}

  /// Gives out as many samples as just came in, and processes the hop if they completed it.
  template <class Sample>
  void emit(Sample* out, Index count) {
    convert(&output_[queue_->filled], count, out);
    queue_->filled += static_cast<std::int32_t>(count);
    if (queue_->filled == layout_.hop) step();
  }

  void step() {
    const FlushDenormals flush_denormals;
    Queue& queue = *queue_;
    if (!queue.differed) ignore_copied_air();
    estimator_.step(body_, air_, frozen_, output_);

    const float wanted = bypass_ ? 0 : most_removed_;
    const float fade = layout_.hop_seconds() / kFadeSeconds;
    const float from = queue.begun ? queue.removed : wanted;
    queue.removed = std::clamp(wanted, from - fade, from + fade);
    const float slope = (queue.removed - from) / static_cast<float>(layout_.hop);
    for (int i = 0; i < static_cast<int>(layout_.hop); ++i) {
      output_[i] = last_body_[i] - (from + slope * static_cast<float>(i)) * output_[i];
    }
    last_body_ = body_.unaryExpr([](float sample) { return is_missing(sample) ? 0 : sample; });
    queue.filled = 0;
    queue.begun = 1;
  }

  /// A copy of the body channel would cancel all of it, so it is treated as a dead microphone.
  void ignore_copied_air() {
    queue_->differed = ((body_ - air_).abs() > 0).any();
    if (queue_->differed) return;
    if ((body_.abs() > 0).any()) queue_->same_seconds += layout_.hop_seconds();
    air_.setZero();
  }

  Layout layout_;
  Memory memory_;
  NoiseEstimator estimator_;
  Queue* queue_;
  Array body_;
  Array air_;
  Array last_body_;
  Array output_;
  std::uint32_t fingerprint_;
  float most_removed_ = 1;
  bool frozen_ = false;
  bool bypass_ = false;
};

}  // namespace sottovoce::stream
