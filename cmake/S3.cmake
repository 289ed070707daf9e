# Builds starbit_s3, the module that speaks to object stores.

option(STARBIT_S3 "Build the S3 module if libcurl, OpenSSL and pugixml are installed" ON)
if(NOT STARBIT_S3)
  return()
endif()

pkg_check_modules(s3 QUIET IMPORTED_TARGET libcurl>=7.85 libcrypto pugixml)
if(NOT s3_FOUND)
  message(WARNING "Building without object storage. To add it, install libcurl 7.85 or later, "
                  "OpenSSL and pugixml with their headers, and build again.")
  return()
endif()

file(GLOB s3_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/modules/s3/*.cc)
add_library(starbit_s3 MODULE ${s3_sources})
target_include_directories(starbit_s3 PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(starbit_s3 PRIVATE PkgConfig::s3)
set_target_properties(starbit_s3 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                                            INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(starbit_storage starbit_s3)
if(NOT SKBUILD)
  install(TARGETS starbit_s3 LIBRARY DESTINATION lib/starbit)
endif()
