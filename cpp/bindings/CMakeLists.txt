# One module for each instruction set. In a single module the linker would merge their copies of
# inline functions, and an old processor would meet new instructions.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC)
  list(APPEND isas avx2 avx512)
endif()
set(SOTTOVOCE_PYTHON_ISAS "${isas}" CACHE STRING "Instruction sets to build a module for")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(isa IN LISTS SOTTOVOCE_PYTHON_ISAS)
  pybind11_add_module(_${isa} NO_EXTRAS ${sources})
  target_compile_definitions(_${isa} PRIVATE SOTTOVOCE_MODULE=_${isa})
  target_compile_options(_${isa} PRIVATE ${SOTTOVOCE_FLAGS_${isa}} ${SOTTOVOCE_WARNINGS})
  target_link_libraries(_${isa} PRIVATE sottovoce::solvers Threads::Threads)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(_${isa} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  endif()
  install(TARGETS _${isa} DESTINATION sottovoce/_native COMPONENT python)
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpu/cpu.cpp)
install(TARGETS _cpu DESTINATION sottovoce/_native COMPONENT python)
