# Without the suffix, a pip build would take the system's Eigen in place of the one it installed.
find_package(Eigen3 3.4 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)

set(SOTTOVOCE_FLAGS_baseline "" CACHE INTERNAL "")
set(SOTTOVOCE_FLAGS_avx2 -march=x86-64-v3 CACHE INTERNAL "")
set(SOTTOVOCE_FLAGS_avx512 -march=x86-64-v4 -mprefer-vector-width=512 CACHE INTERNAL "")
set(SOTTOVOCE_WARNINGS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall -Wextra> CACHE INTERNAL "")

# The header-only kernels and solvers.
add_library(sottovoce_solvers INTERFACE)
add_library(sottovoce::solvers ALIAS sottovoce_solvers)
target_include_directories(sottovoce_solvers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(sottovoce_solvers INTERFACE Eigen3::Eigen)
target_compile_features(sottovoce_solvers INTERFACE cxx_std_17)
target_compile_options(sottovoce_solvers INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:-ffp-contract=fast -fno-math-errno>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # GCC's first scheduling pass hoists loads until the sums spill.
  target_compile_options(sottovoce_solvers INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-schedule-insns>)
endif()
