# One libFuzzer program for each *_fuzzer.cc.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} starbit_api)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  if(STARBIT_BUILD_TESTS)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-fuzzer $<TARGET_FILE:${name}>
                                  -seed=1 -max_total_time=20)
  endif()
endforeach()
