#include "sottovoce/batch/wpe.hpp"

#include "channels.hpp"

namespace sottovoce::bindings {
namespace {

/// `spectra` and `dry` are (channel, frame, bin).
template <class Real>
void wpe(const AnyArray<std::complex<Real>>& spectra, DenseArray<std::complex<Real>> dry,
         Index taps, Index delay, Index iterations, bool shared_power, Index threads) {
  const bss::WpeProblem<Real> problem{strided_views(spectra), tensor_view(dry), taps, delay,
                                      shared_power};
  without_gil([&] { bss::wpe(problem, {iterations, threads, Interrupts{}}); });
}

template <class Real>
void bind_wpe(py::module_& module) {
  module.def("wpe", &wpe<Real>, array_arg("spectra"), array_arg("dry"), py::arg("taps"),
             py::arg("delay"), py::arg("iterations"), py::arg("shared_power"), py::arg("threads"));
}

const Registration kWpeSingle{bind_wpe<float>};
const Registration kWpeDouble{bind_wpe<double>};

}  // namespace
}  // namespace sottovoce::bindings
