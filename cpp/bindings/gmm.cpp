#include "sottovoce/batch/gmm.hpp"

#include "bindings.hpp"

namespace sottovoce::bindings {
namespace {

/// A negative `variance_floor` stands for none.
template <class Real>
py::array_t<double> fit_gmm(const AnyArray<Real>& points, DenseArray<Real> weights,
                            DenseArray<Real> means, DenseArray<Real> variances,
                            DenseArray<double> chances, Index iterations, double tolerance,
                            double variance_floor, Index threads) {
  const auto data = strided_view(points);
  const gmm::Mixture<Real> mixture{weights.mutable_data(), matrix_view(means),
                                   matrix_view(variances)};
  const auto floor = variance_floor < 0 ? std::nullopt : std::optional(variance_floor);
  const gmm::Options options{iterations,           tolerance,   floor, threads,
                             matrix_view(chances), Interrupts{}};
  return to_array(without_gil([&] { return gmm::solve(data, mixture, options); }));
}

template <class Real>
void score_gmm(const AnyArray<Real>& points, DenseArray<Real> weights, DenseArray<Real> means,
               DenseArray<Real> variances, DenseArray<Real> log_likelihoods,
               DenseArray<Real> posteriors, Index threads) {
  const auto data = strided_view(points);
  const gmm::Mixture<Real> mixture{weights.mutable_data(), matrix_view(means),
                                   matrix_view(variances)};
  Real* const likelihoods = log_likelihoods.mutable_data();
  const MatrixView<Real> shares = matrix_view(posteriors);
  without_gil([&] { gmm::score(data, mixture, likelihoods, shares, threads); });
}

template <class Real>
void bind_gmm(py::module_& module) {
  module.def("fit_gmm", &fit_gmm<Real>, array_arg("points"), array_arg("weights"),
             array_arg("means"), array_arg("variances"), array_arg("chances"),
             py::arg("iterations"), py::arg("tolerance"), py::arg("variance_floor"),
             py::arg("threads"));
  module.def("score_gmm", &score_gmm<Real>, array_arg("points"), array_arg("weights"),
             array_arg("means"), array_arg("variances"), array_arg("log_likelihoods"),
             array_arg("posteriors"), py::arg("threads"));
}

const Registration kGmmSingle{bind_gmm<float>};
const Registration kGmmDouble{bind_gmm<double>};

}  // namespace
}  // namespace sottovoce::bindings
