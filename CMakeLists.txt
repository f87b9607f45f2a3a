cmake_minimum_required(VERSION 3.20...4.0)

file(STRINGS python/sottovoce/_version.py version REGEX "^__version__")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(sottovoce VERSION ${version} LANGUAGES C CXX)

option(SOTTOVOCE_PYTHON "Build the Python extension modules" OFF)
option(SOTTOVOCE_TESTS "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

add_subdirectory(cpp)
if(SOTTOVOCE_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(SOTTOVOCE_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
endif()
