cmake_minimum_required(VERSION 3.22)
project(starbit VERSION 0.1.0 LANGUAGES CXX)

option(STARBIT_BUILD_TESTS "Build the test suite" OFF)
option(STARBIT_BATCHES "Compile several files at a time, which makes a clean build faster" ON)
option(STARBIT_WERROR "Treat warnings as errors" OFF)
set(STARBIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# The layers, lowest first. Each may include only the ones above it in this list.
starbit_add_layer(base absl::statusor absl::strings absl::time PkgConfig::uring Threads::Threads)
starbit_add_layer(compute starbit_base absl::flat_hash_map absl::flat_hash_set PkgConfig::hwy
                  PkgConfig::re2 PkgConfig::xxhash)
starbit_add_layer(storage starbit_compute roaring::roaring PkgConfig::lz4 PkgConfig::zstd)
starbit_add_layer(index starbit_storage)
starbit_add_layer(joinindex starbit_index)
starbit_add_layer(table starbit_joinindex)
starbit_add_layer(formats starbit_table simdjson::simdjson ZLIB::ZLIB)
starbit_add_layer(query starbit_formats)
starbit_add_layer(api starbit_query)
add_library(starbit::starbit ALIAS starbit_api)

add_subdirectory(tools)
add_subdirectory(bench)
if(STARBIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
