# A project that adds this one as a subdirectory may have brought its own Eigen.
if(NOT TARGET Eigen3::Eigen)
  # Without the suffix, a pip build would take the system's Eigen in place of the one it installed.
  # No version is asked for, because Eigen 3.4 refuses a range that reaches to 5.
  find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "sottovoce needs Eigen 3.4 or later, but ${Eigen3_DIR} has ${Eigen3_VERSION}.")
  endif()
endif()

set(SOTTOVOCE_FLAGS_baseline "" CACHE INTERNAL "")
set(SOTTOVOCE_FLAGS_avx2 -march=x86-64-v3 CACHE INTERNAL "")
# GCC 12 takes the undefined vectors in its own AVX-512 header for mistakes (its bug 105593).
set(SOTTOVOCE_FLAGS_avx512 -march=x86-64-v4 -mprefer-vector-width=512
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>" CACHE INTERNAL "")
set(SOTTOVOCE_WARNINGS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall -Wextra> CACHE INTERNAL "")

# The header-only kernels and solvers.
add_library(sottovoce_solvers INTERFACE)
add_library(sottovoce::solvers ALIAS sottovoce_solvers)
target_include_directories(sottovoce_solvers INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR};${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(sottovoce_solvers INTERFACE Eigen3::Eigen $<INSTALL_INTERFACE:Threads::Threads>)
target_compile_features(sottovoce_solvers INTERFACE cxx_std_17)
target_compile_options(sottovoce_solvers INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-ffp-contract=fast -fno-math-errno>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|cortex-m")
  # GCC's first scheduling pass hoists loads until the sums spill.
  target_compile_options(sottovoce_solvers INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-schedule-insns>)
endif()

include(cmake/weights.cmake)

# A wheel needs nothing below.
if(SOTTOVOCE_PYTHON AND NOT SOTTOVOCE_TESTS)
  return()
endif()

# The C library.
set(SOTTOVOCE_ISA baseline CACHE STRING "The C library's instruction set: baseline, avx2 or avx512")
set_property(CACHE SOTTOVOCE_ISA PROPERTY STRINGS baseline avx2 avx512)
if(NOT SOTTOVOCE_ISA MATCHES "^(baseline|avx2|avx512)$")
  message(FATAL_ERROR "SOTTOVOCE_ISA is '${SOTTOVOCE_ISA}'. Choose baseline, avx2 or avx512. "
                      "On ARM, baseline means the toolchain's own flags, and includes NEON on aarch64.")
endif()

add_library(sottovoce sottovoce/denoise/online/c_interface.cpp
  sottovoce/denoise/offline/c_interface.cpp sottovoce/enhance/offline.cpp
  sottovoce/enhance/online.cpp ${SOTTOVOCE_WEIGHTS})
add_library(sottovoce::sottovoce ALIAS sottovoce)
target_include_directories(sottovoce PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(sottovoce PRIVATE $<BUILD_INTERFACE:sottovoce_solvers> $<$<NOT:$<BOOL:${WIN32}>>:m>)
target_compile_options(sottovoce PRIVATE ${SOTTOVOCE_FLAGS_${SOTTOVOCE_ISA}} ${SOTTOVOCE_WARNINGS}
  $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-exceptions -fno-rtti>)
# The namespaces are renamed because a program may also compile the solvers, or Eigen, for another
# instruction set, and the linker would merge the two copies of each inline function.
target_compile_definitions(sottovoce PRIVATE EIGEN_NO_MALLOC EIGEN_NO_IO
  sottovoce=sottovoce_private Eigen=sottovoce_private_eigen)
set_target_properties(sottovoce PROPERTIES VISIBILITY_INLINES_HIDDEN ON LINKER_LANGUAGE C
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
if(UNIX)
  set_target_properties(sottovoce PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

# The rest is of no use to a project that adds this one as a subdirectory.
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()
include(cmake/install.cmake)

find_path(LADSPA_INCLUDE_DIR ladspa.h)
if(LADSPA_INCLUDE_DIR AND UNIX AND NOT CMAKE_CROSSCOMPILING)
  add_library(sottovoce_ladspa MODULE plugin/ladspa.c)
  target_include_directories(sottovoce_ladspa PRIVATE ${LADSPA_INCLUDE_DIR})
  target_compile_options(sottovoce_ladspa PRIVATE ${SOTTOVOCE_WARNINGS})
  target_link_libraries(sottovoce_ladspa PRIVATE sottovoce m)
  set_target_properties(sottovoce_ladspa PROPERTIES PREFIX "" OUTPUT_NAME sottovoce)
  install(TARGETS sottovoce_ladspa DESTINATION ${CMAKE_INSTALL_LIBDIR}/ladspa)
else()
  message(STATUS "The LADSPA plug-in is left out: it needs ladspa.h, and a native build on Unix.")
endif()
