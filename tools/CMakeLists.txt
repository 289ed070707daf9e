find_package(CLI11 REQUIRED)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)

# What starbit and starbit-bench share. Whatever links these libraries adds the engine.
file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(starbit_tool_support STATIC ${sources})
target_compile_definitions(starbit_tool_support PUBLIC STARBIT_VERSION="${PROJECT_VERSION}")
target_include_directories(starbit_tool_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(starbit_tool_support PUBLIC absl::flat_hash_map absl::flat_hash_set absl::statusor
                      absl::str_format absl::time CLI11::CLI11 Threads::Threads)
starbit_compile_in_batches(starbit_tool_support)

file(GLOB sources CONFIGURE_DEPENDS *.cc advise/*.cc shell/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(starbit_commands STATIC ${sources})
target_link_libraries(starbit_commands PUBLIC starbit_tool_support PRIVATE PkgConfig::edit)
starbit_compile_in_batches(starbit_commands)

add_executable(starbit main.cc)
target_link_libraries(starbit starbit_commands starbit_api)
