find_package(doctest CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(sottovoce_tests main.cpp ${sources})
target_compile_options(sottovoce_tests PRIVATE ${SOTTOVOCE_WARNINGS})
target_link_libraries(sottovoce_tests PRIVATE
  sottovoce::sottovoce sottovoce::solvers doctest::doctest Threads::Threads)
add_test(NAME sottovoce_tests COMMAND sottovoce_tests)
