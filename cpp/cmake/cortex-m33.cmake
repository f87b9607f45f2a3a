# A toolchain for a bare Cortex-M33, with a single-precision FPU.
set(CMAKE_SYSTEM_PROCESSOR cortex-m33)
set(fpu fpv5-sp-d16)
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)
