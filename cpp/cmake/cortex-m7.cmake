# A toolchain for a bare Cortex-M7, with a single-precision FPU.
set(CMAKE_SYSTEM_PROCESSOR cortex-m7)
set(fpu fpv5-sp-d16)
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)
