#include "sottovoce/batch/pchip.hpp"

#include "bindings.hpp"

namespace sottovoce::bindings {
namespace {

template <class Real>
bool interpolate(const DenseArray<Real>& knots, const DenseArray<Real>& curves,
                 const DenseArray<Real>& queries, DenseArray<Real> values, int outside,
                 Index threads) {
  const Index count = curves.size() / knots.size();
  const pchip::Problem<Real> problem{
      knots.data(),
      {curves.data(), count, knots.size(), knots.size()},
      queries.data(),
      {values.mutable_data(), count, queries.size(), queries.size()}};
  return without_gil([&] {
    return pchip::interpolate(problem, static_cast<pchip::Outside>(outside), threads, Interrupts{});
  });
}

template <class Real>
void bind_pchip(py::module_& module) {
  module.def("pchip", &interpolate<Real>, array_arg("knots"), array_arg("curves"),
             array_arg("queries"), array_arg("values"), py::arg("outside"), py::arg("threads"));
}

const Registration kPchipDouble{bind_pchip<double>};
const Registration kPchipSingle{bind_pchip<float>};

}  // namespace
}  // namespace sottovoce::bindings
