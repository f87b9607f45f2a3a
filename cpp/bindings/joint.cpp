#include "sottovoce/denoise/offline/joint.hpp"

#include "bindings.hpp"

namespace sottovoce::bindings {
namespace {

/// The rows of `array` must be contiguous.
template <class T>
MatrixView<const T> rows_of(const AnyArray<T>& array) {
  const StridedView<const T> view = strided_view(array);
  return {view.data, view.rows, view.cols, view.row_stride};
}

template <class Real, class Complex = std::complex<Real>>
void fit(const AnyArray<Complex>& body, const AnyArray<Complex>& air, const AnyArray<Real>& mask,
         const DenseArray<Real>& gain_limit, const DenseArray<Complex>& leak,
         const AnyArray<Real>& templates, Index trained, Index speech, DenseArray<Complex> noise,
         Index lags, Index neighbour_lags, Index rounds, Index iterations, Index sweeps,
         double least_gain) {
  const joint::Problem<Real> problem{rows_of(body),     rows_of(air),
                                     rows_of(mask),     gain_limit.data(),
                                     leak.data(),       {rows_of(templates), trained, speech},
                                     matrix_view(noise)};
  without_gil([&] {
    joint::solve(problem, {{lags, neighbour_lags}, rounds, iterations, sweeps, least_gain});
  });
}

template <class Real>
void bind_joint(py::module_& module) {
  module.def("joint", &fit<Real>, array_arg("body"), array_arg("air"), array_arg("mask"),
             array_arg("gain_limit"), array_arg("leak"), array_arg("templates"), py::arg("trained"),
             py::arg("speech"), array_arg("noise"), py::arg("lags"), py::arg("neighbour_lags"),
             py::arg("rounds"), py::arg("iterations"), py::arg("sweeps"), py::arg("least_gain"));
}

const Registration kJointSingle{bind_joint<float>};
const Registration kJointDouble{bind_joint<double>};

}  // namespace
}  // namespace sottovoce::bindings
