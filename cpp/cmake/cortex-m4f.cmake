# A toolchain for a bare Cortex-M4F, with a single-precision FPU.
set(CMAKE_SYSTEM_PROCESSOR cortex-m4)
set(fpu fpv4-sp-d16)
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)
