#include "sottovoce/batch/leak_tracking.hpp"

#include "channels.hpp"

namespace sottovoce::bindings {
namespace {

/// `outputs` are (source, frame, bin).
void track_leaks(DenseArray<std::complex<float>> outputs, const DenseArray<float>& stiffness,
                 Index spread, Index iterations, Index threads) {
  const TensorView<std::complex<float>> y = tensor_view(outputs);
  const float* lambda = stiffness.data();
  without_gil([&] { bss::track_leaks(y, lambda, spread, {iterations, threads, Interrupts{}}); });
}

void bind_leak_tracking(py::module_& module) {
  module.def("track_leaks", &track_leaks, array_arg("outputs"), array_arg("stiffness"),
             py::arg("spread"), py::arg("iterations"), py::arg("threads"));
}

const Registration kLeakTracking{bind_leak_tracking};

}  // namespace
}  // namespace sottovoce::bindings
