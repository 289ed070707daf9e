# Builds starbit_parquet, the module that reads and writes Parquet, on Apache Arrow C++ 21 or later.
# Without an installed Arrow it uses the headers and libraries that the pyarrow wheel carries.

option(STARBIT_PARQUET "Build the Parquet module if Apache Arrow can be had" ON)
set(STARBIT_PYARROW_DIR "" CACHE PATH "A pyarrow package to take Arrow from, instead of fetching one")
set(STARBIT_PYARROW_VERSION 27.0.0)
if(NOT STARBIT_PARQUET)
  return()
endif()

if(NOT STARBIT_PYARROW_DIR)
  find_package(Parquet QUIET)
endif()
if(TARGET Parquet::parquet_shared AND Parquet_VERSION VERSION_GREATER_EQUAL 21)
  set(arrow_libraries Parquet::parquet_shared)
else()
  set(pyarrow ${STARBIT_PYARROW_DIR})
  if(NOT pyarrow)
    starbit_fetch_wheel(pyarrow ${STARBIT_PYARROW_VERSION} pyarrow)
  endif()
  # The wheel has no unversioned links to its libraries.
  file(GLOB arrow_libraries ${pyarrow}/libarrow.so.* ${pyarrow}/libparquet.so.*)
  if(NOT arrow_libraries)
    message(WARNING "Building without Parquet. To add it, install Apache Arrow C++ 21 or later, or "
                    "python3-venv so that pip can fetch pyarrow, or configure with "
                    "-DSTARBIT_PYARROW_DIR=<site-packages>/pyarrow. Then build again.")
    return()
  endif()
endif()

add_library(starbit_parquet MODULE ${PROJECT_SOURCE_DIR}/modules/parquet/parquet_module.cc)
target_include_directories(starbit_parquet PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(starbit_parquet PRIVATE ${arrow_libraries})
# Arrow itself is not built with the sanitizers.
target_compile_options(starbit_parquet PRIVATE -fno-sanitize=all)
target_link_options(starbit_parquet PRIVATE -fno-sanitize=all)
set_target_properties(starbit_parquet PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(starbit_formats starbit_parquet)
install(TARGETS starbit_parquet LIBRARY DESTINATION lib/starbit)
if(pyarrow)
  target_include_directories(starbit_parquet SYSTEM PRIVATE ${pyarrow}/include)
  set_target_properties(starbit_parquet PROPERTIES BUILD_RPATH ${pyarrow} INSTALL_RPATH $ORIGIN)
  file(GLOB notices ${pyarrow}-*.dist-info/licenses/*)
  install(FILES ${arrow_libraries} ${notices} DESTINATION lib/starbit)
else()
  set_target_properties(starbit_parquet PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
