# find_package(sottovoce)                     sottovoce::sottovoce, the C library
# find_package(sottovoce COMPONENTS solvers)  sottovoce::solvers too, the header-only C++ solvers
include(${CMAKE_CURRENT_LIST_DIR}/sottovoce-targets.cmake)

foreach(component IN LISTS sottovoce_FIND_COMPONENTS)
  if(component STREQUAL "solvers")
    include(CMakeFindDependencyMacro)
    find_dependency(Eigen3 CONFIG)
    find_dependency(Threads)
    include(${CMAKE_CURRENT_LIST_DIR}/sottovoce_solvers-targets.cmake)
    set(sottovoce_solvers_FOUND TRUE)
  elseif(sottovoce_FIND_REQUIRED_${component})
    set(sottovoce_FOUND FALSE)
    set(sottovoce_NOT_FOUND_MESSAGE "There is no component '${component}'. The only one is 'solvers'.")
  endif()
endforeach()
