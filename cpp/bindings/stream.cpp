#include <string>
#include <string_view>

#include "bindings.hpp"
#include "denoise.hpp"
#include "sottovoce/denoise/online/noise_estimator.hpp"
#include "sottovoce/denoise/online/saved_state.hpp"
#include "sottovoce/enhance/online.hpp"

namespace sottovoce::bindings {
namespace {

using stream::SavedState;

/// A stream and the memory that it lives in.
class Stream {
 public:
  Stream(int rate, int preset, const py::bytes& model_file, bool enhancing) {
    const std::string_view model = model_file;
    stream::Plan plan;
    check(plan.read({rate, preset, model.empty() ? nullptr : model.data(), model.size()}));
    enhancing ? create<stream::Enhancer>(plan) : create<stream::NoiseEstimator>(plan);
  }

  /// Returns a warning of sottovoce.h, or 0.
  int process(const DenseArray<float>& body, const DenseArray<float>& air, DenseArray<float> out) {
    constexpr Index kPiece = 65536;
    float* const samples = out.mutable_data();
    without_gil([&] {
      Interrupts interrupts;
      in_pieces({0, out.size()}, kPiece, [&](Range piece) {
        interrupts();
        stream_->process(body.data() + piece.first, air.data() + piece.first, samples + piece.first,
                         piece.size);
      });
    });
    return stream_->status();
  }

  void flush(DenseArray<float> out) { stream_->flush(out.mutable_data()); }
  float voice() const {
    return stream_->air_is_primary() ? stream_->stage<stream::Enhancer>().voice() : 0;
  }
  void reset() { stream_->reset(); }
  Index latency() const { return stream_->latency(); }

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
  template <class Stage>
  void create(const stream::Plan& plan) {
    memory_.resize(stream::Stream::size<Stage>(plan));
    stream_ = stream::Stream::create<Stage>(plan, memory_.data());
  }

  static SavedState::Extent extent(bool everything) {
    return everything ? SavedState::kEverything : SavedState::kLearned;
  }

  std::vector<std::byte> memory_;
  stream::Stream* stream_ = nullptr;
};

void bind_stream(py::module_& module) {
  py::class_<Stream>(module, "Stream", py::module_local())
      .def(py::init<int, int, const py::bytes&, bool>())
      .def("voice", &Stream::voice)
      .def("process", &Stream::process, array_arg("body"), array_arg("air"), array_arg("out"))
      .def("flush", &Stream::flush, array_arg("out"))
      .def("reset", &Stream::reset)
      .def("latency", &Stream::latency)
      .def("set", &Stream::set)
      .def("save", &Stream::save)
      .def("restore", &Stream::restore);
}

const Registration kStream{bind_stream};

}  // namespace
}  // namespace sottovoce::bindings
