#include <string>
#include <string_view>

#include "bindings.hpp"
#include "denoise.hpp"
#include "sottovoce/denoise/online/denoiser.hpp"
#include "sottovoce/denoise/online/saved_state.hpp"
#include "sottovoce/enhance/online.hpp"

namespace sottovoce::bindings {
namespace {

using stream::SavedState;

/// A stream and the memory that it lives in.
class Stream {
 public:
  /// Arguments are in the order of sottovoce_config and sottovoce_sensors. The weights are
  /// borrowed.
  template <class Stage>
  static Stream of(const DenseArray<float>& weights, int rate, int preset, int references,
                   unsigned voiceless, int axes, int body_rate, int air_delay) {
    const sottovoce_sensors sensors{references, voiceless, axes, body_rate, air_delay};
    stream::Plan plan{weights_in(weights), Stage::kPrimary};
    check(plan.read({rate, preset, nullptr, 0}, &sensors));
    Stream made;
    made.memory_.resize(stream::Stream::size<Stage>(plan));
    made.stream_ = stream::Stream::create<Stage>(plan, made.memory_.data());
    return made;
  }

  /// Both inputs are (frames, channels). Returns the status.
  int process(const DenseArray<float>& body, const DenseArray<float>& air, DenseArray<float> out) {
    constexpr Index kPiece = 65536;
    float* const samples = out.mutable_data();
    const auto from = [](const DenseArray<float>& frames, Index first) {
      return sottovoce_input{frames.data() + first * frames.shape(1), SOTTOVOCE_FLOAT,
                             static_cast<std::int32_t>(frames.shape(1))};
    };
    without_gil([&] {
      Interrupts interrupts;
      Index body_frame = 0;
      in_pieces({0, out.size()}, kPiece, [&](Range piece) {
        interrupts();
        const Index due = body_frames(piece.size);
        stream_->process(from(body, body_frame), from(air, piece.first),
                         {samples + piece.first, SOTTOVOCE_FLOAT, 1}, piece.size);
        body_frame += due;
      });
    });
    return stream_->status();
  }

  /// For the training: runs a denoiser on whole steps of the wearer model, and writes what that
  /// sees at each and what the canceller predicts.
  void trace(const DenseArray<float>& body, const DenseArray<float>& air, DenseArray<float> seen,
             DenseArray<float> predicted) {
    const stream::Layout& layout = stream_->layout();
    auto& denoiser = stream_->stage<stream::Denoiser>();
    for (Index hop = 0; hop < predicted.size() / layout.hop; ++hop) {
      const Index first = hop * layout.hop;
      float* const out = predicted.mutable_data(first);
      denoiser.show_to(seen.mutable_data(hop / layout.hops_in_verdict()));
      stream_->process({body.data(first), SOTTOVOCE_FLOAT, 1},
                       {air.data(first), SOTTOVOCE_FLOAT, 1}, {out, SOTTOVOCE_FLOAT, 1},
                       layout.hop);
      Eigen::Map<Eigen::ArrayXf>(out, layout.hop) = denoiser.predicted();
    }
    denoiser.show_to(nullptr);
  }

  void flush(DenseArray<float> out) { stream_->flush({out.mutable_data(), SOTTOVOCE_FLOAT, 1}); }
  void reset() { stream_->reset(); }
  Index latency() const { return stream_->latency(); }
  float voice() const { return stream_->voice(); }
  float attenuation() const { return stream_->attenuation(); }
  Index body_frames(Index count) const {
    return static_cast<Index>(stream_->inputs().body_frames(count));
  }

  void set(bool frozen, bool bypass, float max_attenuation) {
    stream_->set_frozen(frozen);
    stream_->set_bypass(bypass);
    stream_->set_max_attenuation(max_attenuation);
  }

  py::bytes save(bool everything) const {
    std::string saved(SavedState::size(*stream_, extent(everything)), 0);
    SavedState::save(*stream_, extent(everything), reinterpret_cast<std::byte*>(saved.data()));
    return saved;
  }

  void restore(const py::bytes& state, bool everything) {
    const std::string_view saved = state;
    check(SavedState::restore(*stream_, extent(everything),
                              reinterpret_cast<const std::byte*>(saved.data()), saved.size()));
  }

 private:
  static SavedState::Extent extent(bool everything) {
    return everything ? SavedState::kEverything : SavedState::kLearned;
  }

  std::vector<std::byte> memory_;
  stream::Stream* stream_ = nullptr;
};

void bind_stream(py::module_& module) {
  py::class_<Stream>(module, "Stream", py::module_local())
      .def_static("denoiser", &Stream::of<stream::Denoiser>, py::keep_alive<0, 1>())
      .def_static("enhancer", &Stream::of<stream::Enhancer>, py::keep_alive<0, 1>())
      .def("process", &Stream::process, array_arg("body"), array_arg("air"), array_arg("out"))
      .def("trace", &Stream::trace, array_arg("body"), array_arg("air"), array_arg("seen"),
           array_arg("predicted"))
      .def("flush", &Stream::flush, array_arg("out"))
      .def("reset", &Stream::reset)
      .def("latency", &Stream::latency)
      .def("voice", &Stream::voice)
      .def("attenuation", &Stream::attenuation)
      .def("body_frames", &Stream::body_frames)
      .def("set", &Stream::set)
      .def("save", &Stream::save)
      .def("restore", &Stream::restore);
}

const Registration kStream{bind_stream};

}  // namespace
}  // namespace sottovoce::bindings
