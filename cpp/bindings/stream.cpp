#include <string>
#include <string_view>

#include "bindings.hpp"
#include "denoise.hpp"
#include "sottovoce/denoise/online/saved_state.hpp"

namespace sottovoce::bindings {
namespace {

using stream::Denoiser;
using stream::SavedState;

/// A denoiser and the memory that it lives in.
class Stream {
 public:
  Stream(int rate, int preset, const py::bytes& model_file) {
    const std::string_view model = model_file;
    stream::Plan plan;
    check(plan.read({rate, preset, model.empty() ? nullptr : model.data(), model.size()}));
    memory_.resize(Denoiser::size(plan));
    denoiser_ = Denoiser::create(plan, memory_.data());
  }

  /// Returns a warning, or an empty string.
  const char* process(const DenseArray<float>& body, const DenseArray<float>& air,
                      DenseArray<float> out) {
    constexpr Index kPiece = 65536;
    float* const samples = out.mutable_data();
    without_gil([&] {
      Interrupts interrupts;
      in_pieces({0, out.size()}, kPiece, [&](Range piece) {
        interrupts();
        denoiser_->process(body.data() + piece.first, air.data() + piece.first,
                           samples + piece.first, piece.size);
      });
    });
    return denoiser_->has_identical_channels() ? describe(SOTTOVOCE_IDENTICAL_CHANNELS) : "";
  }

  void flush(DenseArray<float> out) { denoiser_->flush(out.mutable_data()); }
  void reset() { denoiser_->reset(); }
  Index latency() const { return denoiser_->latency(); }

  void set(bool frozen, bool bypass, float max_attenuation) {
    denoiser_->set_frozen(frozen);
    denoiser_->set_bypass(bypass);
    denoiser_->set_max_attenuation(max_attenuation);
  }

  py::bytes save(bool everything) const {
    std::string saved(SavedState::size(*denoiser_, extent(everything)), 0);
    SavedState::save(*denoiser_, extent(everything), reinterpret_cast<std::byte*>(saved.data()));
    return saved;
  }

  void restore(const py::bytes& state, bool everything) {
    const std::string_view saved = state;
    check(SavedState::restore(*denoiser_, extent(everything),
                              reinterpret_cast<const std::byte*>(saved.data()), saved.size()));
  }

 private:
  static SavedState::Extent extent(bool everything) {
    return everything ? SavedState::kEverything : SavedState::kLearned;
  }

  std::vector<std::byte> memory_;
  Denoiser* denoiser_;
};

void bind_stream(py::module_& module) {
  py::class_<Stream>(module, "Stream", py::module_local())
      .def(py::init<int, int, const py::bytes&>())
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
