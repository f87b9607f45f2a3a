# One module for each instruction set. In a single module the linker would merge their copies of
# inline functions, and an old processor would meet new instructions.
if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11) OR
   (CMAKE_CXX_COMPILER_ID MATCHES Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13))
  message(FATAL_ERROR "sottovoce needs GCC 11 or Clang 13, or later, and this compiler is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Name a newer one, as in CXX=g++-12.")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC)
  list(APPEND isas avx2 avx512)
endif()
set(SOTTOVOCE_PYTHON_ISAS host CACHE STRING "Instruction sets to build: host, all, or a list")
if(SOTTOVOCE_PYTHON_ISAS STREQUAL host AND "avx2" IN_LIST isas AND NOT CMAKE_CROSSCOMPILING)
  try_run(levels compiled ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/cpu/probe.cpp)
  math(EXPR best "${levels} - 1")
  list(GET isas ${best} isas)
elseif(NOT SOTTOVOCE_PYTHON_ISAS MATCHES "^(host|all)$")
  set(isas ${SOTTOVOCE_PYTHON_ISAS})
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(isa IN LISTS isas)
  pybind11_add_module(_${isa} NO_EXTRAS ${sources} ${SOTTOVOCE_WEIGHTS})
  target_compile_definitions(_${isa} PRIVATE SOTTOVOCE_MODULE=_${isa})
  target_compile_options(_${isa} PRIVATE ${SOTTOVOCE_FLAGS_${isa}} ${SOTTOVOCE_WARNINGS})
  target_link_libraries(_${isa} PRIVATE sottovoce::solvers Threads::Threads)
  if(CMAKE_UNITY_BUILD)
    # Each unit spends 15 s on Eigen and pybind11 before any code of its own. Larger batches
    # would save a little more time, but need over 2 GB.
    set_target_properties(_${isa} PROPERTIES UNITY_BUILD_BATCH_SIZE 3)
    target_precompile_headers(_${isa} PRIVATE bindings.hpp)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(_${isa} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  endif()
  install(TARGETS _${isa} DESTINATION sottovoce/_native COMPONENT python)
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpu/cpu.cpp)
install(TARGETS _cpu DESTINATION sottovoce/_native COMPONENT python)
