// What the bindings of the denoisers and the wearer model share.
#pragma once

#include "bindings.hpp"
#include "sottovoce/denoise/status.hpp"
#include "sottovoce/wearer/weights.hpp"

namespace sottovoce::bindings {

inline void check(sottovoce_status status) {
  if (status < SOTTOVOCE_OK) throw py::value_error(describe(status));
}

/// Weights come from Python, so that the training can run the product on ones that have not
/// shipped.
inline const wearer::Weights& weights_in(const DenseArray<float>& values) {
  if (values.nbytes() != sizeof(wearer::Weights)) throw py::value_error("These are not weights.");
  return *reinterpret_cast<const wearer::Weights*>(values.data());
}

}  // namespace sottovoce::bindings
