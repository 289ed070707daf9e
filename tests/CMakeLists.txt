find_package(GTest REQUIRED)

# Optimizing the tests' own code would take longer than running it.
add_compile_options(-O0)
# A sanitized build is not optimized either, apart from the layers where the tests spend their time.
if(STARBIT_SANITIZE)
  add_compile_definitions(STARBIT_SANITIZED)
  foreach(layer base compute storage index)
    target_compile_options(starbit_${layer} PRIVATE -O1)
  endforeach()
endif()

add_library(check_plans OBJECT check_plans.cc)
link_libraries(check_plans)

# One test program per layer, from the folder of the same name.
foreach(layer base compute storage index joinindex table formats query api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cc)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_compile_definitions(${layer}_test PRIVATE STARBIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${layer}_test starbit_${layer} GTest::gmock GTest::gtest_main)
    starbit_compile_in_batches(${layer}_test)
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()
# Only a table's writer can make the states that join indexes are tested on.
target_link_libraries(joinindex_test starbit_table)

# The SQL files under sql/ are found when this program starts, so a new one needs no build.
file(GLOB sources CONFIGURE_DEPENDS sqllogic/*.cc)
add_executable(sql_test ${sources})
target_compile_definitions(sql_test PRIVATE STARBIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sql_test starbit_api GTest::gtest)
starbit_compile_in_batches(sql_test)
add_test(NAME sql COMMAND sql_test)

# Random statements, whose answers are compared with SQLite's.
file(GLOB sources CONFIGURE_DEPENDS oracle/*.cc)
if(sources)
  find_package(SQLite3 REQUIRED)
  add_executable(oracle_test ${sources})
  target_link_libraries(oracle_test starbit_api SQLite::SQLite3 GTest::gmock GTest::gtest_main)
  starbit_compile_in_batches(oracle_test)
  add_test(NAME oracle COMMAND oracle_test)
endif()

file(GLOB sources CONFIGURE_DEPENDS tools/*.cc)
add_executable(tools_test ${sources})
target_include_directories(tools_test PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tools_test PRIVATE STARBIT_PROGRAM="$<TARGET_FILE:starbit>"
                           STARBIT_BENCH_PROGRAM="$<TARGET_FILE:starbit-bench>")
target_link_libraries(tools_test GTest::gmock GTest::gtest_main)
add_dependencies(tools_test starbit starbit-bench)
starbit_compile_in_batches(tools_test)
add_test(NAME tools COMMAND tools_test)
