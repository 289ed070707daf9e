# Builds the examples against the shared library, and runs them as tests.
enable_language(C)
add_executable(example_star cpp/star.cc)
add_executable(example_batches cpp/batches.cc)
add_executable(example_c c/star.c)
foreach(example example_star example_batches example_c)
  target_link_libraries(${example} starbit::starbit)
  add_test(NAME ${example} COMMAND ${example})
  set_tests_properties(${example} PROPERTIES PASS_REGULAR_EXPRESSION "^Oslo 12\n$")
endforeach()

if(TARGET starbit_adbc)
  add_executable(example_adbc c/adbc.c)
  target_include_directories(example_adbc SYSTEM PRIVATE $<TARGET_PROPERTY:starbit_adbc,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(example_adbc ${CMAKE_DL_LIBS})
  set_target_properties(example_adbc PROPERTIES LINKER_LANGUAGE CXX)
  add_test(NAME example_adbc COMMAND example_adbc $<TARGET_FILE:starbit_adbc>)
  set_tests_properties(example_adbc PROPERTIES PASS_REGULAR_EXPRESSION "^Oslo 12\n$")
endif()

if(STARBIT_SANITIZE)
  set_target_properties(example_c PROPERTIES LINKER_LANGUAGE CXX) # For the C++ checks' run time.
endif()

add_test(NAME exports COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-exports $<TARGET_FILE:starbit_shared>)
