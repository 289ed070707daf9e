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

if(STARBIT_SANITIZE)
  set_target_properties(example_c PROPERTIES LINKER_LANGUAGE CXX) # For the C++ checks' run time.
endif()

add_test(NAME exports COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-exports $<TARGET_FILE:starbit_shared>)
