find_package(CLI11 REQUIRED)

# What starbit and starbit-bench share.
file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(starbit_tool_support STATIC ${sources})
target_compile_definitions(starbit_tool_support PUBLIC STARBIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(starbit_tool_support PUBLIC starbit::starbit absl::str_format CLI11::CLI11)
starbit_compile_in_batches(starbit_tool_support)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(starbit ${sources})
target_link_libraries(starbit starbit_tool_support)
starbit_compile_in_batches(starbit)
