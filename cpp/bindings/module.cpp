// The extension module, compiled once for each instruction set under that set's name.
#include "bindings.hpp"

PYBIND11_MODULE(SOTTOVOCE_MODULE, module) {
  for (const auto bind : sottovoce::bindings::Registration::all()) bind(module);
}
