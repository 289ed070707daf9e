# The SQL is compiled in, so the program runs from anywhere.
foreach(name schema indexes queries)
  file(READ ssb/${name}.sql ${name}_sql)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ssb/${name}.sql)
endforeach()
configure_file(ssb/sql.cc.in ssb/sql.cc @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cc ssb/*.cc)
add_executable(starbit-bench ${sources} ${CMAKE_CURRENT_BINARY_DIR}/ssb/sql.cc)
target_link_libraries(starbit-bench starbit_tool_support starbit_api)
starbit_compile_in_batches(starbit-bench)
