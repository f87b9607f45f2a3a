#include <memory>

#include "bindings.hpp"
#include "denoise.hpp"
#include "sottovoce/wearer/network.hpp"

namespace sottovoce::bindings {
namespace {

using namespace wearer;

/// NumPy's arrays are not aligned as the model's are, so frames are copied in and out.
template <class Frame>
void read_frame(const DenseArray<float>& frames, Index t, Frame& frame) {
  std::memcpy(static_cast<void*>(&frame), frames.data(t), sizeof frame);
}

/// The features and the network, a frame at a time, for the tests and the training.
class Model {
 public:
  void features(const DenseArray<float>& observations, bool air_is_primary, float seconds,
                DenseArray<float> out) {
    const FlushDenormals flush;
    Observation seen;
    for (Index t = 0; t < observations.shape(0); ++t) {
      read_frame(observations, t, seen);
      features_.step(seen, Primary{air_is_primary}, seconds, inputs_);
      std::memcpy(out.mutable_data(t), inputs_[0].data(), sizeof inputs_);
    }
  }

  void verdicts(const DenseArray<float>& weights, const DenseArray<float>& inputs,
                DenseArray<float> shares, DenseArray<float> voice) {
    const FlushDenormals flush;
    Verdict verdict;
    for (Index t = 0; t < inputs.shape(0); ++t) {
      read_frame(inputs, t, inputs_);
      network_.step(weights_in(weights), inputs_, scratch_, verdict);
      std::memcpy(shares.mutable_data(t), verdict.body_share.data(), kOutputs * sizeof(Row));
      voice.mutable_at(t) = verdict.voice;
    }
  }

 private:
  Features features_;
  Network network_;
  Inputs inputs_;
  Network::Scratch scratch_;
};

py::array_t<float> copy_of(const Weights& weights) {
  return py::array_t<float>(sizeof weights / sizeof(float), weights.embed.weights[0]);
}

void bind_wearer(py::module_& module) {
  module.def("offline_weights", [] { return copy_of(offline_weights()); });
  module.def("online_weights", [] { return copy_of(online_weights()); });
  module.def("enhancer_weights", [] { return copy_of(enhancer_weights()); });
  py::class_<Model>(module, "WearerModel", py::module_local())
      .def(py::init([] {
        auto model = std::make_unique<Model>();
        std::memset(static_cast<void*>(model.get()), 0, sizeof(Model));
        return model;
      }))
      .def("features", &Model::features, array_arg("observations"), py::arg("air_is_primary"),
           py::arg("seconds"), array_arg("out"))
      .def("verdicts", &Model::verdicts, array_arg("weights"), array_arg("inputs"),
           array_arg("shares"), array_arg("voice"));
}

const Registration kWearer{bind_wearer};

}  // namespace
}  // namespace sottovoce::bindings
