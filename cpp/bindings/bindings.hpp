// What every binding shares. The Python layer has checked all values and allocated the outputs.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <chrono>
#include <vector>

#include "sottovoce/core/team.hpp"
#include "sottovoce/core/views.hpp"

namespace sottovoce::bindings {

namespace py = pybind11;

/// `const Registration kName{bind};` at namespace scope adds a file's functions to the module.
struct Registration {
  using Bind = void (*)(py::module_&);

  explicit Registration(Bind bind) noexcept { all().push_back(bind); }
  static std::vector<Bind>& all() {
    static std::vector<Bind> binds;
    return binds;
  }
};

/// Name these with `array_arg`, so that a wrong type is an error and never a silent copy.
template <class T>
using AnyArray = py::array_t<T, 0>;
template <class T>
using DenseArray = py::array_t<T, py::array::c_style>;

inline py::arg array_arg(const char* name) { return py::arg(name).noconvert(); }

/// The last two axes of `array`; with three axes, those of `array[index]`.
template <class T>
StridedView<const T> strided_view(const AnyArray<T>& array, Index index = 0) {
  const auto stride = [&](Index axis) { return array.strides(axis) / array.itemsize(); };
  const Index row = array.ndim() - 2;
  return {array.data() + index * stride(0), array.shape(row), array.shape(row + 1), stride(row),
          stride(row + 1)};
}

/// `array` as a matrix whose rows run along its last axis.
template <class T>
MatrixView<T> matrix_view(DenseArray<T>& array) {
  const Index cols = array.shape(array.ndim() - 1);
  return {array.mutable_data(), cols == 0 ? 0 : array.size() / cols, cols, cols};
}

template <class T>
py::array_t<T> to_array(const std::vector<T>& values) {
  return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

/// Call it without the GIL to let Ctrl-C through. It seldom takes the GIL, which another thread
/// may hold for 5 ms.
class Interrupts {
 public:
  void operator()() {
    if (Clock::now() < next_) return;
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    next_ = Clock::now() + kInterval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{100};
  Clock::time_point next_ = Clock::now() + kInterval;
};

/// Lets Ctrl-C through and calls `progress`, unless it is None. The caller keeps it alive.
inline Monitor monitor(py::handle progress) {
  return [progress, interrupts = Interrupts{}](Index iteration, double loss) mutable {
    interrupts();
    if (progress.is_none()) return;
    const py::gil_scoped_acquire gil;
    progress(iteration, loss);
  };
}

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace sottovoce::bindings
