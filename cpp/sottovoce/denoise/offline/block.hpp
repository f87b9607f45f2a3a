// A block of aligned channels, taken apart into the frames that are worth working on.
#pragma once

#include "sottovoce/denoise/offline/health.hpp"
#include "sottovoce/denoise/offline/listener.hpp"
#include "sottovoce/denoise/offline/plan.hpp"
#include "sottovoce/denoise/offline/spectrogram.hpp"

namespace sottovoce::offline {

/// Frames that are left out are closed up, so t counts the others and `place(t)` finds them.
class Block {
 public:
  /// `grid` has every frame. The arena's memory must be zeroed.
  Block(const Plan& plan, const Transform& transform, Grid grid, Arena& arena)
      : plan_(plan),
        transform_(transform),
        bands_(grid.bins(), transform.bin_hz()),
        listener_(grid.frames, transform.hop_seconds(), arena),
        all_frames_(grid.frames),
        places_(arena.take<Index>(grid.frames)),
        kept_(arena.take<Index>(grid.frames)),
        causes_(arena.take<std::int8_t>(grid.frames)),
        voice_(arena.take<float>(grid.frames)),
        levels_(arena.take<float>(grid.frames)),
        spectra_{arena.spectrum(grid.bins()), arena.spectrum(grid.bins())} {
    channels_ = {grid, {grid, arena}, {}, plan.voiceless, plan.references};
    for (Index r = 0; r < plan.references; ++r) channels_.air[r] = {grid, arena};
  }

  const Channels& channels() const { return channels_; }
  const Listener& listener() const { return listener_; }
  const wearer::Bands& bands() const { return bands_; }
  Index frames() const { return channels_.grid.frames; }
  Index place(Index t) const { return places_[t]; }

  /// For each of all the frames: a warning if it passes through.
  Eigen::Map<const Eigen::ArrayX<std::int8_t>> causes() const { return {causes_, all_frames_}; }

  /// The first warning, if any frame passes through.
  sottovoce_status status() const {
    const auto* const first =
        std::find_if(causes_, causes_ + all_frames_, [](auto c) { return c != 0; });
    return first == causes_ + all_frames_ ? SOTTOVOCE_OK : static_cast<sottovoce_status>(*first);
  }

  /// Transforms the frames in which the body channel has something to say, and observes them.
  void analyse(wearer::Primary primary) {
    const bool enhancing = primary == wearer::Primary::kAir;
    const Signal &body = plan_.body, &air = plan_.air[0];
    const Index hop = transform_.hop();
    const Index tone = health::line_up_length(body, air, hop);
    const bool copy = health::is_copy(body, air, hop);
    Index t = 0;
    for (Index frame = 0; frame < all_frames_; ++frame) {
      const auto silent = [&](const Signal& one) { return health::is_silent(one, frame, hop); };
      const bool dead_air = std::all_of(&air, &air + plan_.references, silent);
      if (tone > 0 && frame * hop < tone + 2 * hop) {
        causes_[frame] = SOTTOVOCE_LINE_UP_TONE;
      } else if (silent(body)) {
        if (enhancing && !dead_air) causes_[frame] = SOTTOVOCE_DEAD_BODY;
      } else {
        if (!enhancing && dead_air) causes_[frame] = SOTTOVOCE_DEAD_AIR;
        if (copy) causes_[frame] = SOTTOVOCE_IDENTICAL_CHANNELS;
        places_[t] = frame;
        transform_frame(t);
        wearer::Observation& seen = listener_.seen()[t++];
        bands_.observe(spectra_[0], spectra_[1], seen);
        if (enhancing) seen.estimate = seen.overlap = seen.air;
      }
    }
    channels_.grid.frames = t;
  }

  /// Leaves out the frames that have nothing to cancel with. Call it after the backward pass.
  /// Returns whether there were any.
  bool set_aside_faults() {
    const Index before = frames();
    note_voice();
    const auto mark = [&](Range frames, int cause) {
      for (Index t = frames.first; t < frames.end(); ++t) {
        causes_[places_[t]] = static_cast<std::int8_t>(cause);
      }
    };
    close_up();
    health::find_faults(listener_.seen(), listener_.verdicts(), frames(),
                        plan_.references == 1 && !plan_.voiceless[0], levels_, mark);
    close_up();
    if (frames() < kFewestFrames) {
      mark({0, frames()}, SOTTOVOCE_TOO_SHORT);
    } else if (plan_.references == 1 && !health::are_related(listener_.seen(), frames())) {
      mark({0, frames()}, SOTTOVOCE_UNRELATED_CHANNELS);
    }
    close_up();
    std::replace(causes_, causes_ + all_frames_, health::kNearSilence, std::int8_t{SOTTOVOCE_OK});
    return frames() < before;
  }

  /// Leaves out the frames that have a cause.
  void close_up() {
    Index count = 0;
    for (Index t = 0; t < frames(); ++t) {
      if (causes_[places_[t]] == SOTTOVOCE_OK) kept_[count++] = t;
    }
    if (count < frames()) {
      for (Index t = 0; t < count; ++t) {
        places_[t] = places_[kept_[t]];
        listener_.seen()[t] = listener_.seen()[kept_[t]];
        listener_.verdicts()[t] = listener_.verdicts()[kept_[t]];
      }
      channels_.body.keep(kept_, count);
      for (Index r = 0; r < plan_.references; ++r) channels_.air[r].keep(kept_, count);
    }
    channels_.grid.frames = count;
  }

  /// Shows the listener what filters have made of the voice in `primary`.
  void observe(const Spectrogram& estimate, const Spectrogram& primary) {
    for (Index t = 0; t < frames(); ++t) {
      estimate.get(t, spectra_[0]), primary.get(t, spectra_[1]);
      bands_.observe_estimate(spectra_[0], spectra_[1], listener_.seen()[t]);
    }
  }

  /// Keeps the last pass's probabilities of a voice.
  void note_voice() {
    for (Index t = 0; t < frames(); ++t) voice_[places_[t]] = listener_.verdicts()[t].voice;
  }

  /// Writes one for each sample.
  void write_voice(float* out) const {
    const Index hop = transform_.hop();
    for (Index n = 0; n < plan_.body.count; ++n) {
      const float* const around = voice_ + n / hop;
      const float along = static_cast<float>(n % hop) / static_cast<float>(hop);
      out[n] = (1 - along) * around[0] + along * around[1];
    }
  }

 private:
  static constexpr Index kFewestFrames = 9;

  /// Leaves the body channel and the first reference in `spectra_`.
  void transform_frame(Index t) {
    transform_.analyse(plan_.body, places_[t], spectra_[0]);
    channels_.body.set(t, spectra_[0]);
    for (Index r = plan_.references - 1; r >= 0; --r) {
      transform_.analyse(plan_.air[r], places_[t], spectra_[1]);
      channels_.air[r].set(t, spectra_[1]);
    }
  }

  const Plan& plan_;
  const Transform& transform_;
  wearer::Bands bands_;
  Listener listener_;
  Channels channels_;
  Index all_frames_;
  Index* places_;
  Index* kept_;
  std::int8_t* causes_;
  float* voice_;
  float* levels_;
  Spectrum spectra_[2];
};

}  // namespace sottovoce::offline
