// Blocks of any size in, and the delayed primary channel out, less the noise that a stage finds in
// each hop. A stage is a class with these members:
//
//   static constexpr bool kAirIsPrimary;
//   Stage(const Layout&, const SpeechTemplates&, Memory&);   takes memory, and must not touch it
//   void prepare(const SpeechTemplates&);                    fills in its tables
//   void step(body, air, frozen, noise);                     writes the noise in the hop before
#pragma once

#include <iterator>
#include <limits>
#include <new>

#include "sottovoce/core/denormals.hpp"
#include "sottovoce/denoise/model_reader.hpp"
#include "sottovoce/denoise/online/channel.hpp"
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

class Stream {
 public:
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// The bytes that `create` needs.
  template <class Stage>
  static std::size_t size(const Plan& plan) {
    const Memory parts = measure<Stage>(plan);
    return kAlignment - 1 + Arena::aligned(sizeof(Stream)) + Arena::aligned(sizeof(Stage)) +
           parts.fixed.size() + parts.learned.size() + parts.heard.size() + parts.queued.size();
  }

  /// Builds a stream in `size<Stage>(plan)` bytes of any alignment. It needs no destruction.
  template <class Stage>
  static Stream* create(const Plan& plan, void* block) {
    const Memory parts = measure<Stage>(plan);
    Arena whole = Arena::within(block);
    const auto cut = [&](const Arena& part) {
      return Arena(whole.take<std::byte>(static_cast<Index>(part.size())));
    };
    void* const place = whole.take<Stream>();
    auto* const stage = whole.take<Stage>();
    auto* const stream = new (place) Stream(
        plan, {cut(parts.fixed), cut(parts.learned), cut(parts.heard), cut(parts.queued)}, stage);
    stream->stage<Stage>().prepare(plan.model.templates);
    stream->reset();
    return stream;
  }

  /// The stage, which must be of this class.
  template <class Stage>
  Stage& stage() const {
    return *static_cast<Stage*>(stage_);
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

  /// A warning, once the sound has been passing through for a second.
  sottovoce_status status() const {
    if (!queue_->differed && queue_->same_seconds > 1) return SOTTOVOCE_IDENTICAL_CHANNELS;
    return queue_->bodiless_seconds > 1 ? SOTTOVOCE_DEAD_BODY : SOTTOVOCE_OK;
  }

  bool air_is_primary() const { return air_is_primary_; }
  const Memory& memory() const { return memory_; }

  /// Equal for streams whose memories mean the same.
  std::uint32_t fingerprint() const { return fingerprint_; }

 private:
  static constexpr float kFadeSeconds = 0.03F;

  struct Queue {
    std::int32_t filled;    // samples of the hop that is coming in
    std::int32_t begun;     // a hop has been processed
    std::int32_t differed;  // the channels have not always been the same
    float same_seconds;
    float removed;  // the share of the noise that is subtracted
    float bodiless_seconds;
  };

  template <class Stage>
  static Memory measure(const Plan& plan) {
    alignas(Stage) std::byte room[sizeof(Stage)];
    return Stream(plan, {}, reinterpret_cast<Stage*>(room)).memory_;
  }

  template <class Stage>
  Stream(const Plan& plan, const Memory& memory, Stage* room)
      : layout_(plan.rate, kPresets[plan.preset]),
        memory_(memory),
        stage_(new (room) Stage(layout_, plan.model.templates, memory_)),
        step_stage_(
            [](void* stage, const Array& body, const Array& air, bool frozen, Array& noise) {
              static_cast<Stage*>(stage)->step(body, air, frozen, noise);
            }),
        air_is_primary_(Stage::kAirIsPrimary),
        queue_(memory_.queued.take<Queue>()),
        body_(memory_.queued.array(layout_.hop)),
        air_(memory_.queued.array(layout_.hop)),
        last_primary_(memory_.queued.array(layout_.hop)),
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
    step_stage_(stage_, body_, air_, frozen_, output_);
    if (air_is_primary_) watch_body();

    const float wanted = bypass_ ? 0 : most_removed_;
    const float fade = layout_.hop_seconds() / kFadeSeconds;
    const float from = queue.begun ? queue.removed : wanted;
    queue.removed = std::clamp(wanted, from - fade, from + fade);
    const float slope = (queue.removed - from) / static_cast<float>(layout_.hop);
    for (int i = 0; i < static_cast<int>(layout_.hop); ++i) {
      output_[i] = last_primary_[i] - (from + slope * static_cast<float>(i)) * output_[i];
    }
    const Array& primary = air_is_primary_ && queue.differed ? air_ : body_;
    last_primary_ = primary.unaryExpr([](float sample) { return is_missing(sample) ? 0 : sample; });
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

  /// With no body channel of its own, nothing can be told from the wearer in the air channel.
  void watch_body() {
    if (!queue_->differed) output_.setZero();
    const bool bodiless = (body_ == body_[0]).all() && (air_ != air_[0]).any();
    queue_->bodiless_seconds = bodiless ? queue_->bodiless_seconds + layout_.hop_seconds() : 0;
  }

  Layout layout_;
  Memory memory_;
  void* stage_;
  // Not a virtual function, which would need the C++ library.
  void (*step_stage_)(void*, const Array&, const Array&, bool, Array&);
  bool air_is_primary_;
  Queue* queue_;
  Array body_;
  Array air_;
  Array last_primary_;
  Array output_;
  std::uint32_t fingerprint_;
  float most_removed_ = 1;
  bool frozen_ = false;
  bool bypass_ = false;
};

}  // namespace sottovoce::stream
