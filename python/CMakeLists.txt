# The package is put together in <build>/python, where the tests import it from.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/starbit)
file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(starbit_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN starbit ${sources})
# The ADBC driver shares this one copy of the engine.
target_link_libraries(starbit_python PRIVATE starbit_commands starbit_shared)
target_link_options(starbit_python PRIVATE LINKER:--exclude-libs,ALL,--as-needed)
set_target_properties(starbit_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                                INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
if(TARGET starbit_adbc)
  add_dependencies(starbit_python starbit_adbc)
endif()
starbit_compile_in_batches(starbit_python)

if(SKBUILD)
  # A wheel has no links, so the library has one name.
  set_property(TARGET starbit_shared PROPERTY VERSION)
  set_target_properties(starbit_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS starbit_python starbit_adbc starbit_s3 starbit_shared
          LIBRARY DESTINATION starbit COMPONENT python NAMELINK_SKIP)

  # nanobind is linked statically, with the hash map that it carries. That has its licence on top.
  set(licenses ${SKBUILD_METADATA_DIR}/licenses)
  cmake_path(GET nanobind_ROOT PARENT_PATH nanobind)
  file(GLOB license ${nanobind}-*.dist-info/LICENSE ${nanobind}-*.dist-info/licenses/LICENSE)
  file(READ ${nanobind}/ext/robin_map/include/tsl/robin_map.h header)
  string(FIND "${header}" "#ifndef" comment_bytes)
  string(SUBSTRING "${header}" 0 ${comment_bytes} comment)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt "${comment}")
  add_dependencies(starbit_python starbit_notices)
  install(DIRECTORY ${STARBIT_NOTICES}/ DESTINATION ${licenses} COMPONENT python)
  install(FILES ${license} RENAME nanobind.txt DESTINATION ${licenses} COMPONENT python)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt DESTINATION ${licenses} COMPONENT python)
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/starbit starbit/*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starbit/${file} ${package}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib/libadbc_driver_starbit.so ${package}/libadbc_driver_starbit.so SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/dbt ${CMAKE_CURRENT_BINARY_DIR}/dbt SYMBOLIC)

# The entry points that installing would register.
file(READ ${PROJECT_SOURCE_DIR}/pyproject.toml project)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pyproject.toml)
string(REGEX MATCHALL "entry-points\\.\"[^[]*" points "${project}")
string(REGEX REPLACE ";?entry-points\\." "[" points "${points}")
string(REPLACE "\"" "" points "${points}")
set(info ${CMAKE_CURRENT_BINARY_DIR}/starbit-${PROJECT_VERSION}.dist-info)
file(WRITE ${info}/entry_points.txt "${points}")
file(WRITE ${info}/METADATA "Metadata-Version: 2.1\nName: starbit\nVersion: ${PROJECT_VERSION}\n")

if(STARBIT_BUILD_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/tests
                               --ignore ${CMAKE_CURRENT_SOURCE_DIR}/tests/cluster)
  add_test(NAME cluster COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/tests/cluster)
  add_test(NAME example_python COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/python/star.py)
  set_tests_properties(example_python PROPERTIES PASS_REGULAR_EXPRESSION "^Oslo 12\n$")
  set_tests_properties(python cluster example_python PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
  set_property(TEST python cluster APPEND PROPERTY ENVIRONMENT STARBIT_PROGRAMS=$<TARGET_FILE_DIR:starbit-bench>)
endif()
