// What every causal processor shares: blocks of any size in, and the delayed primary channel out,
// less the noise that a stage finds in each hop. A stage is a class with these members:
//
//   static constexpr wearer::Primary kPrimary;
//   Stage(const Layout&, const wearer::Weights&, Memory&);  takes memory, and must not touch it
//   void prepare();                                         fills in its tables
//   float step(const Hop&, Array& noise);                   returns the probability of a voice
//
// `noise` is what to subtract from the primary channel in the hop before the one that is given.
#pragma once

#include <new>

#include "sottovoce/core/denormals.hpp"
#include "sottovoce/denoise/online/inputs.hpp"
#include "sottovoce/denoise/tone.hpp"

namespace sottovoce::stream {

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
    void* const stage_place = whole.take<Stage>();
    auto* const stream = new (place)
        Stream(plan, {cut(parts.fixed), cut(parts.learned), cut(parts.heard), cut(parts.queued)});
    auto* const stage = new (stage_place) Stage(stream->layout_, plan.weights, stream->memory_);
    stream->stage_ = stage;
    stream->step_stage_ = [](void* self, const Hop& hop, Array& noise) {
      return static_cast<Stage*>(self)->step(hop, noise);
    };
    stream->inputs_.prepare();
    stage->prepare();
    stream->reset();
    return stream;
  }

  /// The samples by which the output lags the primary channel.
  Index latency() const { return 2 * layout_.hop + inputs_.delay(primary_); }

  /// `count` frames of the references, and `inputs().body_frames(count)` of the body sensor.
  /// `out` may lie over either.
  void process(const sottovoce_input& body, const sottovoce_input& air, const sottovoce_output& out,
               Index count) {
    for (Index done = 0, body_frame = 0; done < count;) {
      const Range frames{done, std::min<Index>(count - done, layout_.hop - queue_->filled)};
      inputs_.take(body, body_frame, air, frames, queue_->filled);
      write(&output_[queue_->filled], frames, out);
      queue_->filled += static_cast<std::int32_t>(frames.size);
      if (queue_->filled == layout_.hop) step();
      done = frames.end();
    }
  }

  /// Writes the last `latency()` samples and begins a new recording.
  void flush(const sottovoce_output& out) {
    process({}, {}, out, latency());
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

  /// The probability that the wearer is speaking.
  float voice() const { return queue_->voice; }

  /// The decibels by which the output has lately been quieter than the primary channel.
  float attenuation() const {
    const Queue& queue = *queue_;
    return queue.level_out > 0 ? 20 * std::log10(queue.level_in / queue.level_out) : 0;
  }

  /// Why the last second of sound has passed through, if it has.
  sottovoce_status status() const {
    return queue_->fault_seconds > 1 ? static_cast<sottovoce_status>(queue_->fault) : SOTTOVOCE_OK;
  }

  const Layout& layout() const { return layout_; }
  const Inputs& inputs() const { return inputs_; }
  const Memory& memory() const { return memory_; }

  /// Equal for streams whose learned memories mean the same.
  std::uint32_t fingerprint() const { return fingerprint_; }

  /// The stage, which must be of this class.
  template <class Stage>
  Stage& stage() {
    return *static_cast<Stage*>(stage_);
  }

 private:
  static constexpr float kFadeSeconds = 0.03F;
  static constexpr float kMeterSeconds = 0.1F;

  struct Queue {
    std::int32_t filled;    // samples of the hop that is coming in
    std::int32_t begun;     // a hop has been processed
    std::int32_t lined_up;  // there has been a sound other than a line-up tone
    std::int32_t fault;     // a sottovoce_status
    float fault_seconds;
    float removed;  // the share of the noise that is subtracted
    float voice, level_in, level_out;
  };

  Stream(const Plan& plan, const Memory& memory)
      : layout_(plan.layout()),
        primary_(plan.primary),
        memory_(memory),
        inputs_(layout_, plan.sensors, memory_),
        queue_(memory_.queued.take<Queue>()),
        last_primary_(memory_.queued.array(layout_.hop)),
        output_(memory_.queued.array(layout_.hop)) {
    const auto field = [](auto value, unsigned shift) {
      return static_cast<std::uint32_t>(value) << shift;
    };
    fingerprint_ = field(plan.preset, 0) | field(plan.rate, 2) |
                   field(plan.sensors.references - 1, 21) | field(plan.sensors.axes - 1, 23) |
                   field(plan.sensors.voiceless, 25) | field(plan.primary, 29);
  }

  template <class Stage>
  static Memory measure(const Plan& plan) {
    Stream stream(plan, {});
    const Stage stage(stream.layout_, plan.weights, stream.memory_);
    return stream.memory_;
  }

  void step() {
    const FlushDenormals flush_denormals;
    Queue& queue = *queue_;
    Array& noise = output_;
    const bool air_is_copy = check_references();
    if (queue.fault == SOTTOVOCE_LINE_UP_TONE || (air_is_copy && is_enhancing())) {
      noise.setZero();
    } else {
      queue.voice = step_stage_(stage_, {inputs_.body(), inputs_.air(), frozen_}, noise);
    }

    const float wanted = bypass_ ? 0 : most_removed_;
    const float fade = layout_.hop_seconds() / kFadeSeconds;
    const float from = queue.begun ? queue.removed : wanted;
    queue.removed = std::clamp(wanted, from - fade, from + fade);
    const float slope = (queue.removed - from) / static_cast<float>(layout_.hop);
    for (int i = 0; i < static_cast<int>(layout_.hop); ++i) {
      output_[i] = last_primary_[i] - (from + slope * static_cast<float>(i)) * noise[i];
    }
    meter(last_primary_, queue.level_in);
    meter(output_, queue.level_out);

    const bool from_body = !is_enhancing() || air_is_copy;
    last_primary_ = (from_body ? inputs_.body() : first_air()).unaryExpr([](float sample) {
      return is_missing(sample) ? 0 : sample;
    });
    inputs_.end_hop(queue.voice, frozen_);
    queue.filled = 0;
    queue.begun = 1;
  }

  /// Magnitudes, since squares could overflow.
  void meter(const Array& hop, float& level) const {
    level += layout_.step(kMeterSeconds) * (hop.abs().sum() - level);
  }

  bool is_enhancing() const { return primary_ == wearer::Primary::kAir; }
  Array first_air() const { return row(inputs_.air(), layout_.first_air()); }

  /// Notes any fault. A copy of the body channel would cancel all of it, so it is silenced. Returns
  /// whether the air channel was one.
  bool check_references() {
    Queue& queue = *queue_;
    const Array body = inputs_.body();
    const auto sounds = [](const Array& hop) { return (hop != hop[0]).any(); };
    const auto is_pure = [](const Array& hop) {
      return is_tone<float>(hop.data(), hop.size() * 3 / 4 - 1, hop.size() / 8);
    };
    sottovoce_status fault = SOTTOVOCE_OK;
    if (!sounds(body)) {
      if (!is_enhancing() || !sounds(first_air())) {
        if (queue.fault == SOTTOVOCE_LINE_UP_TONE) queue.fault = SOTTOVOCE_OK;
        return false;
      }
      fault = SOTTOVOCE_DEAD_BODY;
    } else if (queue.lined_up == 0 && is_pure(body) && is_pure(first_air())) {
      fault = SOTTOVOCE_LINE_UP_TONE;
    } else {
      queue.lined_up = 1;
      if ((first_air() == body).all()) fault = SOTTOVOCE_IDENTICAL_CHANNELS;
      // An earpiece's signal is often silent, and an enhancer has the body channel to turn to.
      if (!sounds(first_air()) && !layout_.is_voiceless(layout_.first_air()) && !is_enhancing()) {
        fault = SOTTOVOCE_DEAD_AIR;
      }
      for (Index r = 0; r < layout_.references; ++r) {
        Array air = row(inputs_.air(), r);
        if ((air == body).all()) air.setZero();
      }
    }
    queue.fault_seconds = fault == queue.fault ? queue.fault_seconds + layout_.hop_seconds() : 0;
    queue.fault = fault;
    return fault == SOTTOVOCE_IDENTICAL_CHANNELS;
  }

  Layout layout_;
  wearer::Primary primary_;
  Memory memory_;
  Inputs inputs_;
  Queue* queue_;
  Array last_primary_;
  Array output_;
  void* stage_ = nullptr;
  // Not a virtual function, which would need the C++ library.
  float (*step_stage_)(void*, const Hop&, Array&) = nullptr;
  std::uint32_t fingerprint_ = 0;
  float most_removed_ = 1;
  bool frozen_ = false;
  bool bypass_ = false;
};

}  // namespace sottovoce::stream
