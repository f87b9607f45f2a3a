#include "sottovoce/batch/semi_bss.hpp"

#include "bindings.hpp"

namespace sottovoce::bindings {
namespace {

template <class Real, class Complex = std::complex<Real>>
void separate(const AnyArray<Complex>& spectra, DenseArray<Complex> speech,
              DenseArray<Complex> demixing, Index iterations, double step, Index threads) {
  const semi_bss::Problem<Real> problem{strided_view(spectra, 0), strided_view(spectra, 1),
                                        matrix_view(speech), matrix_view(demixing)};
  without_gil([&] { semi_bss::solve(problem, {iterations, step, threads, Interrupts{}}); });
}

template <class Real>
void bind_semi_bss(py::module_& module) {
  module.def("semi_bss", &separate<Real>, array_arg("spectra"), array_arg("speech"),
             array_arg("demixing"), py::arg("iterations"), py::arg("step"), py::arg("threads"));
}

const Registration kSemiBssSingle{bind_semi_bss<float>};
const Registration kSemiBssDouble{bind_semi_bss<double>};

}  // namespace
}  // namespace sottovoce::bindings
