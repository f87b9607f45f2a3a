# Compiles weights.bin into the library, so that nothing is loaded or downloaded at run time.
set(weights_file ${CMAKE_CURRENT_SOURCE_DIR}/sottovoce/wearer/weights.bin)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${weights_file})
file(SIZE ${weights_file} size)
math(EXPR size "${size} / 3")

set(offset 0)
foreach(name offline online enhancer)
  file(READ ${weights_file} bytes OFFSET ${offset} LIMIT ${size} HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1," words "${bytes}")
  # A file for each, so that firmware links only what it calls.
  configure_file(${CMAKE_CURRENT_LIST_DIR}/weights.cpp.in weights_${name}.cpp @ONLY)
  list(APPEND weights_sources ${CMAKE_CURRENT_BINARY_DIR}/weights_${name}.cpp)
  math(EXPR offset "${offset} + ${size}")
endforeach()
set(SOTTOVOCE_WEIGHTS ${weights_sources} CACHE INTERNAL "")
