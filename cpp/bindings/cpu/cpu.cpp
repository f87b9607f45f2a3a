// Tells which extension modules this processor can run, before any of them is loaded.
#include <Python.h>

#include "levels.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python dictates this name.
PyMODINIT_FUNC PyInit__cpu() {
  static PyModuleDef definition{
      PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr};
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr && PyModule_AddIntConstant(module, "LEVELS", supported_levels()) < 0) {
    Py_CLEAR(module);
  }
  return module;
}
