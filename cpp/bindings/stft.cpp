#include "sottovoce/batch/stft.hpp"

#include "bindings.hpp"

namespace sottovoce::bindings {
namespace {

/// Signals are (channel, sample), and spectra (channel, frame, bin).
void analyse_frames(const DenseArray<float>& signals, const DenseArray<float>& taper, Index hop,
                    DenseArray<std::complex<float>> spectra) {
  const MatrixView<std::complex<float>> frames = matrix_view(spectra);
  without_gil([&] {
    Stft stft(taper.data(), taper.size(), hop);
    for (Index c = 0; c < spectra.shape(0); ++c) {
      stft.analyse(signals.data(c), frames.rows_in({c * spectra.shape(1), spectra.shape(1)}));
    }
  });
}

void synthesise_frames(const DenseArray<std::complex<float>>& spectra,
                       const DenseArray<float>& taper, Index hop, DenseArray<float> signals) {
  const MatrixView<float> rows = matrix_view(signals);
  without_gil([&] {
    Stft stft(taper.data(), taper.size(), hop);
    for (Index c = 0; c < rows.rows; ++c) {
      stft.synthesise({spectra.data(c), spectra.shape(1), spectra.shape(2), spectra.shape(2)},
                      rows.row(c));
    }
  });
}

void bind_stft(py::module_& module) {
  module.def("stft", &analyse_frames, array_arg("signals"), array_arg("taper"), py::arg("hop"),
             array_arg("spectra"));
  module.def("istft", &synthesise_frames, array_arg("spectra"), array_arg("taper"), py::arg("hop"),
             array_arg("signals"));
}

const Registration kStft{bind_stft};

}  // namespace
}  // namespace sottovoce::bindings
