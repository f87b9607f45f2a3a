#include "channels.hpp"
#include "sottovoce/batch/auxiva.hpp"
#include "sottovoce/batch/bin_order.hpp"
#include "sottovoce/batch/guided_ica.hpp"
#include "sottovoce/batch/ilrma.hpp"
#include "sottovoce/batch/pham_ica.hpp"
#include "sottovoce/batch/project_back.hpp"

namespace sottovoce::bindings {
namespace {

template <class Real>
using Spectra = AnyArray<std::complex<Real>>;  // (channel, frame, bin)
template <class Real>
using Matrices = DenseArray<std::complex<Real>>;  // (bin, row × channel)

template <class Real>
void pham_ica(const Spectra<Real>& spectra, Matrices<Real> demixing, Index iterations,
              Index threads, Index sources, Index block) {
  const bss::Problem<Real> problem{strided_views(spectra), sources, matrix_view(demixing)};
  without_gil([&] { bss::pham_ica(problem, block, {iterations, threads, Interrupts{}}); });
}

template <class Real>
void auxiva(const Spectra<Real>& spectra, Matrices<Real> demixing, Index iterations, Index threads,
            Index sources) {
  const bss::Problem<Real> problem{strided_views(spectra), sources, matrix_view(demixing)};
  without_gil([&] { bss::auxiva(problem, {iterations, threads, Interrupts{}}); });
}

template <class Real>
void ilrma(const Spectra<Real>& spectra, Matrices<Real> demixing, Index iterations, Index threads,
           const AnyArray<Real>& templates, const AnyArray<Real>& activations) {
  const bss::Problem<Real> problem{strided_views(spectra), templates.shape(0),
                                   matrix_view(demixing)};
  std::vector<bss::Factors<Real>> starts(problem.sources);
  for (Index k = 0; k < problem.sources; ++k) {
    starts[k] = {strided_view(templates, k), strided_view(activations, k)};
  }
  without_gil([&] { bss::ilrma(problem, starts, {iterations, threads, Interrupts{}}); });
}

template <class Real>
void guided_ica(const Spectra<Real>& spectra, Matrices<Real> demixing, Index iterations,
                Index threads, const AnyArray<Real>& guides, Index spread) {
  const bss::Problem<Real> problem{strided_views(spectra), guides.shape(0), matrix_view(demixing)};
  const auto powers = strided_views(guides);
  without_gil(
      [&] { bss::guided_ica(problem, powers, spread, {iterations, threads, Interrupts{}}); });
}

template <class Real>
void order_bins(const Spectra<Real>& spectra, DenseArray<Index> order, Index threads) {
  const auto sources = strided_views(spectra);
  const MatrixView<Index> out = matrix_view(order);
  const auto orders = without_gil([&] { return bss::order_bins(sources, threads, Interrupts{}); });
  for (Index bin = 0; bin < out.rows; ++bin)
    std::copy_n(orders[bin].data(), out.cols, out.row(bin));
}

template <class Real>
void project_back(Matrices<Real> demixing, const DenseArray<Index>& microphones, Index threads) {
  const MatrixView<std::complex<Real>> matrices = matrix_view(demixing);
  const std::vector<Index> chosen(microphones.data(), microphones.data() + microphones.size());
  without_gil([&] { bss::project_back(matrices, chosen, threads); });
}

template <class Real>
void bind_separation(py::module_& module) {
  const auto solver = [&](const char* name, auto function, const auto&... own_arguments) {
    module.def(name, function, array_arg("spectra"), array_arg("demixing"), py::arg("iterations"),
               py::arg("threads"), own_arguments...);
  };
  solver("pham_ica", &pham_ica<Real>, py::arg("sources"), py::arg("block"));
  solver("auxiva", &auxiva<Real>, py::arg("sources"));
  solver("ilrma", &ilrma<Real>, array_arg("templates"), array_arg("activations"));
  solver("guided_ica", &guided_ica<Real>, array_arg("guides"), py::arg("spread"));
  module.def("order_bins", &order_bins<Real>, array_arg("spectra"), array_arg("order"),
             py::arg("threads"));
  module.def("project_back", &project_back<Real>, array_arg("demixing"), array_arg("microphones"),
             py::arg("threads"));
}

const Registration kSeparationSingle{bind_separation<float>};
const Registration kSeparationDouble{bind_separation<double>};

}  // namespace
}  // namespace sottovoce::bindings
