#include "sottovoce/enhance/offline.hpp"

#include <memory>
#include <optional>
#include <string_view>

#include "denoise.hpp"
#include "sottovoce/enhance/causal.hpp"

namespace sottovoce::bindings {
namespace {

using Bytes = py::array_t<std::uint8_t>;

/// One block, denoised or enhanced. It keeps its arguments alive.
template <class Method>
class Fitted {
 public:
  template <class Weights>
  Fitted(const DenseArray<float>& body, const DenseArray<float>& air, int rate, unsigned voiceless,
         const py::bytes& model_file, const Weights& weights)
      : arguments_(py::make_tuple(body, air, model_file)) {
    const std::string_view model = model_file;
    sottovoce_recording recording{
        rate,      static_cast<std::size_t>(body.size()),  body.data(), {},
        voiceless, model.empty() ? nullptr : model.data(), model.size()};
    for (Index r = 0; r < std::min<Index>(air.shape(0), offline::kMaxReferences); ++r) {
      recording.air[r] = air.data() + r * air.shape(1);
    }
    check(plan_.read(recording));
    memory_ = Bytes(static_cast<py::ssize_t>(Method::size(plan_)));  // NumPy asks for huge pages.
    const Arena arena = Arena::within(memory_.mutable_data());
    check(without_gil([&] { return plan_.measure(); }));
    without_gil([&] { method_.emplace(plan_, weights, arena); });
  }

  py::array_t<float> speech() {
    return samples([&](float* out) { method().write(out); });
  }
  py::array_t<float> voice() {
    return samples([&](float* out) { block().write_voice(out); });
  }
  py::array_t<std::int8_t> causes() {
    return py::array_t<std::int8_t>(block().causes().size(), block().causes().data());
  }
  Index hop() const { return offline::Transform::hop_at(plan_.rate); }

  /// The frames that were worked on.
  py::array_t<Index> places() {
    py::array_t<Index> out(block().frames());
    for (Index t = 0; t < out.size(); ++t) out.mutable_at(t) = block().place(t);
    return out;
  }

  /// What the forward pass was shown in those frames.
  py::array_t<float> seen() {
    constexpr Index kRows = sizeof(wearer::Observation) / sizeof(wearer::Row);
    return py::array_t<float>({block().frames(), kRows, Index{wearer::kBands}},
                              block().listener().seen()->body.data());
  }

  /// The linear filters' estimate in those frames, as (frame, real or imaginary, bin).
  py::array_t<float> estimate() {
    const offline::Grid grid = block().channels().grid;
    py::array_t<float> out({grid.frames, Index{2}, grid.bins()});
    auto values = out.mutable_unchecked<3>();
    for (Index t = 0; t < grid.frames; ++t) {
      for (Index bin = 0; bin < grid.bins(); ++bin) {
        const offline::Cell& cell = method().estimate()[bin / offline::kStrip][t];
        values(t, 0, bin) = cell.real[bin % offline::kStrip];
        values(t, 1, bin) = cell.imag[bin % offline::kStrip];
      }
    }
    return out;
  }

  py::array_t<float> clean_body() {
    return py::array_t<float>(plan_.body.count, method().clean_body().samples);
  }

 private:
  Method& method() { return *method_; }  // NOLINT(bugprone-unchecked-optional-access)
  const offline::Block& block() { return method().block(); }

  template <class Write>
  py::array_t<float> samples(const Write& write) const {
    py::array_t<float> out(plan_.body.count);
    float* const values = out.mutable_data();
    without_gil([&] { write(values); });
    return out;
  }

  py::tuple arguments_;
  offline::Plan plan_;
  Bytes memory_;
  std::optional<Method> method_;
};

bool is_copy(const DenseArray<float>& body, const DenseArray<float>& air, int rate) {
  const Index count = std::min(body.size(), air.size());
  return offline::health::is_copy({body.data(), count}, {air.data(), count},
                                  offline::Transform::hop_at(rate));
}

/// For the training: what the causal enhancer sees in each frame of (frame, channel, real or
/// imaginary, bin) spectra at 16 kHz. It writes its projection over the body channel.
void trace_enhancer(const DenseArray<float>& weights, DenseArray<float> spectra,
                    DenseArray<float> seen) {
  using enhance::Causal;
  const FlushDenormals flush;
  const Index bins = spectra.shape(3);
  std::vector<std::byte> memory(std::size_t{1} << 17U);
  Arena arena = Arena::within(memory.data());
  Causal causal(bins, arena, arena, arena);
  auto& scratch = *arena.take<Causal::Scratch>();
  Spectrum body = arena.spectrum(bins), air = arena.spectrum(bins), out = arena.spectrum(bins);
  const wearer::Bands bands(bins, wearer::kNarrowestHz);
  for (Index t = 0; t < spectra.shape(0); ++t) {
    std::copy_n(spectra.data(t), 4 * bins, body.re.data());
    causal.step(weights_in(weights), bands, body, air, false, out, scratch);
    std::copy_n(out.re.data(), 2 * bins, spectra.mutable_data(t));
    std::memcpy(seen.mutable_data(t), scratch.seen.body.data(), sizeof scratch.seen);
  }
}

template <class Method>
py::class_<Fitted<Method>> bind_fitted(py::module_& module, const char* name) {
  using Self = Fitted<Method>;
  return py::class_<Self>(module, name, py::module_local())
      .def("speech", &Self::speech)
      .def("voice", &Self::voice)
      .def("causes", &Self::causes)
      .def("hop", &Self::hop)
      .def("places", &Self::places)
      .def("seen", &Self::seen)
      .def("estimate", &Self::estimate);
}

void bind_offline(py::module_& module) {
  using offline::Denoiser, offline::Enhancer;
  using Floats = const DenseArray<float>&;
  const auto denoised = [](Floats body, Floats air, int rate, unsigned voiceless,
                           const py::bytes& model_file, Floats weights) {
    return std::make_unique<Fitted<Denoiser>>(body, air, rate, voiceless, model_file,
                                              weights_in(weights));
  };
  const auto enhanced = [](Floats body, Floats air, int rate, unsigned voiceless,
                           const py::bytes& model_file, Floats denoiser, Floats enhancer) {
    const Enhancer::Weights weights{weights_in(denoiser), weights_in(enhancer)};
    return std::make_unique<Fitted<Enhancer>>(body, air, rate, voiceless, model_file, weights);
  };
  bind_fitted<Denoiser>(module, "Denoised").def(py::init(denoised));
  bind_fitted<Enhancer>(module, "Enhanced")
      .def(py::init(enhanced))
      .def("clean_body", &Fitted<Enhancer>::clean_body);
  module.def("trace_enhancer", &trace_enhancer);
  module.def("is_copy", &is_copy, array_arg("body"), array_arg("air"), py::arg("rate"));
  module.def("describe",
             [](int status) { return describe(static_cast<sottovoce_status>(status)); });
}

const Registration kOffline{bind_offline};

}  // namespace
}  // namespace sottovoce::bindings
