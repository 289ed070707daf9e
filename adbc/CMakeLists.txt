# libadbc_driver_starbit.so, on the public API. Its header comes from the system or from a wheel.

find_path(adbc_include arrow-adbc/adbc.h PATH_SUFFIXES adbc_driver_manager NO_CACHE)
if(NOT adbc_include)
  starbit_fetch_wheel(adbc_driver_manager 1.13.0 adbc_include)
endif()
if(NOT EXISTS ${adbc_include}/arrow-adbc/adbc.h)
  message(WARNING "Building without the ADBC driver. To add it, install arrow-adbc/adbc.h, or "
                  "python3-venv so that pip can fetch it. Then build again.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(starbit_adbc SHARED ${sources})
target_include_directories(starbit_adbc PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(starbit_adbc SYSTEM PUBLIC ${adbc_include})
target_link_libraries(starbit_adbc PRIVATE starbit_shared absl::strings)
target_link_options(starbit_adbc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed)
set_target_properties(starbit_adbc PROPERTIES
  OUTPUT_NAME adbc_driver_starbit
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON)
starbit_compile_in_batches(starbit_adbc)
