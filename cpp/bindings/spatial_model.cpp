// In single precision only: the spectra are whitened, and the model's own error is far greater.
#include "channels.hpp"
#include "sottovoce/batch/cacgmm.hpp"
#include "sottovoce/batch/fca.hpp"

namespace sottovoce::bindings {
namespace {

using WhiteSpectra = AnyArray<std::complex<float>>;   // (channel, frame, bin)
using Covariances = DenseArray<std::complex<float>>;  // (source, bin, row × column)

void cacgmm(const WhiteSpectra& spectra, Covariances covariances, DenseArray<float> shares,
            Index iterations, Index threads) {
  const bss::SpatialModel<float> model{strided_views(spectra), tensor_view(covariances)};
  const TensorView<float> priors = tensor_view(shares);
  without_gil([&] { bss::cacgmm(model, priors, {iterations, threads, Interrupts{}}); });
}

void fca(const WhiteSpectra& spectra, Covariances covariances, DenseArray<float> variances,
         DenseArray<std::complex<float>> scores, double over_frames, double over_bins,
         double over_sources, Index iterations, Index threads) {
  const bss::SpatialModel<float> model{strided_views(spectra), tensor_view(covariances)};
  const TensorView<float> v = tensor_view(variances);
  const TensorView<std::complex<float>> u = tensor_view(scores);
  const bss::Smoothing smoothing{over_frames, over_bins, over_sources};
  without_gil([&] { bss::fca(model, v, u, smoothing, {iterations, threads, Interrupts{}}); });
}

void bind_spatial_model(py::module_& module) {
  module.def("cacgmm", &cacgmm, array_arg("spectra"), array_arg("covariances"), array_arg("shares"),
             py::arg("iterations"), py::arg("threads"));
  module.def("fca", &fca, array_arg("spectra"), array_arg("covariances"), array_arg("variances"),
             array_arg("scores"), py::arg("over_frames"), py::arg("over_bins"),
             py::arg("over_sources"), py::arg("iterations"), py::arg("threads"));
}

const Registration kSpatialModel{bind_spatial_model};

}  // namespace
}  // namespace sottovoce::bindings
