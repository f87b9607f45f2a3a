# Installs the C library and the header-only solvers, for find_package and for pkg-config.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sottovoce)
set_target_properties(sottovoce_solvers PROPERTIES EXPORT_NAME solvers)

install(FILES include/sottovoce.h TYPE INCLUDE)
install(DIRECTORY sottovoce/core sottovoce/ntf sottovoce/bss sottovoce/gmm sottovoce/pchip sottovoce/batch
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/sottovoce)
# Two sets of targets, so that a C project needs neither Eigen nor a C++ compiler.
foreach(target sottovoce sottovoce_solvers)
  install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target}-targets NAMESPACE sottovoce:: DESTINATION ${package_dir})
endforeach()
write_basic_package_version_file(sottovoce-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/sottovoce-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/sottovoce-config-version.cmake
        DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that `cmake --install --prefix` may choose the place.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name sottovoce sottovoce-solvers)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
