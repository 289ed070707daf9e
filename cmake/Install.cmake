# What `cmake --install` and CPack deliver.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS starbit_shared EXPORT starbit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)
install(DIRECTORY ${STARBIT_NOTICES} TYPE DOC)
foreach(program starbit_shared starbit starbit-bench)
  if(TARGET ${program})
    # Finds dependencies that were installed outside the system's folders.
    set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    if(NOT program STREQUAL starbit_shared)
      install(TARGETS ${program})
    endif()
  endif()
endforeach()

if(TARGET starbit_adbc)
  install(TARGETS starbit_adbc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  configure_file(adbc/starbit.toml.in starbit.toml @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/starbit.toml DESTINATION etc/adbc/drivers)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/MoveEtc.cmake)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/starbit)
install(EXPORT starbit NAMESPACE starbit:: FILE starbit-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(starbit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/starbit-config.cmake ${PROJECT_BINARY_DIR}/starbit-config-version.cmake
        DESTINATION ${package_folder})

# The file's paths are relative to itself, so the prefix can be chosen when installing.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/starbit.pc.in starbit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/starbit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Starbit project" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "The starbit command, and the library with its C and C++ headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
# dpkg-shlibdeps finds the libraries. The C++ headers also include Abseil's.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libabsl-dev, tzdata")
include(CPack)
