# A project of its own, which knows sottovoce only as an installed package, or as a subdirectory.
cmake_minimum_required(VERSION 3.20...4.0)
project(user LANGUAGES C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

if(SUBDIRECTORY)
  add_subdirectory(../../.. sottovoce)
else()
  find_package(sottovoce REQUIRED)
endif()
add_compile_options(-Wall -Wextra $<$<COMPILE_LANGUAGE:C>:-pedantic-errors$<SEMICOLON>-Werror>)
link_libraries(sottovoce::sottovoce)
include_directories(${MODEL_DIR})

add_executable(scene scene.c)
if(CMAKE_SYSTEM_NAME STREQUAL "Generic")
  target_sources(scene PRIVATE mps2.c)
  target_link_options(scene PRIVATE --specs=rdimon.specs -T${CMAKE_CURRENT_SOURCE_DIR}/mps2.ld
    LINKER:--defsym=CODE_START=$<IF:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},cortex-m33>,0x10000000,0>)
  # With no system calls and no C++ library to link to, a heap or an exception would be an error.
  add_executable(bare bare.c)
  target_link_options(bare PRIVATE -nostartfiles --specs=nano.specs -Wl,--entry=firmware)
else()
  target_sources(scene PRIVATE hosted.c)
  add_executable(filter ../../examples/filter.c)
endif()

if(SOLVERS)
  enable_language(CXX)
  find_package(sottovoce REQUIRED COMPONENTS solvers)
  add_executable(solvers ../../examples/solvers.cpp)
  target_link_libraries(solvers PRIVATE sottovoce::solvers)
endif()
