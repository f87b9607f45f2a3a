#include "sottovoce/batch/ntf.hpp"

#include "bindings.hpp"

namespace sottovoce::bindings {
namespace {

std::vector<bool> to_mask(const DenseArray<bool>& flags) {
  return std::vector<bool>(flags.data(), flags.data() + flags.size());
}

template <class Real>
py::array_t<double> is_ntf(const AnyArray<Real>& powers, DenseArray<Real> gains,
                           DenseArray<Real> templates, DenseArray<Real> activations,
                           Index speech_rank, const DenseArray<bool>& frozen_gains,
                           const DenseArray<bool>& frozen_templates, Index iterations,
                           double tolerance, Index threads, bool fast, const py::object& progress) {
  ntf::Problem<Real, 2> problem{
      {},
      matrix_view(gains),
      matrix_view(templates),
      matrix_view(activations),
      {Range{0, speech_rank}, Range{speech_rank, templates.shape(0) - speech_rank}},
      {to_mask(frozen_gains), to_mask(frozen_templates)}};
  for (Index c = 0; c < powers.shape(0); ++c) problem.powers.push_back(strided_view(powers, c));
  const ntf::Options options{iterations, tolerance, threads, monitor(progress), ntf::Updates{fast}};
  return to_array(without_gil([&] { return ntf::solve(problem, options); }));
}

template <class Real>
py::array_t<double> is_nmf(const AnyArray<Real>& power, DenseArray<Real> templates,
                           DenseArray<Real> activations, const DenseArray<bool>& frozen,
                           Index iterations, double tolerance, Index threads, bool fast,
                           const py::object& progress) {
  const ntf::Problem<Real, 1> problem{{strided_view(power)},          {},
                                      matrix_view(templates),         matrix_view(activations),
                                      {Range{0, templates.shape(0)}}, {{}, to_mask(frozen)}};
  const ntf::Options options{iterations, tolerance, threads, monitor(progress), ntf::Updates{fast}};
  return to_array(without_gil([&] { return ntf::solve(problem, options); }));
}

template <class Real>
void bind_ntf(py::module_& module) {
  module.def("is_ntf", &is_ntf<Real>, array_arg("powers"), array_arg("gains"),
             array_arg("templates"), array_arg("activations"), py::arg("speech_rank"),
             array_arg("frozen_gains"), array_arg("frozen_templates"), py::arg("iterations"),
             py::arg("tolerance"), py::arg("threads"), py::arg("fast"), py::arg("progress"));
  module.def("is_nmf", &is_nmf<Real>, array_arg("power"), array_arg("templates"),
             array_arg("activations"), array_arg("frozen"), py::arg("iterations"),
             py::arg("tolerance"), py::arg("threads"), py::arg("fast"), py::arg("progress"));
}

const Registration kNtfSingle{bind_ntf<float>};
const Registration kNtfDouble{bind_ntf<double>};

}  // namespace
}  // namespace sottovoce::bindings
