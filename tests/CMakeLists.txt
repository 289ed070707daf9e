find_package(GTest REQUIRED)

# One test program per layer, from the folder of the same name.
foreach(layer base compute storage index joinindex table formats query api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cc)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_link_libraries(${layer}_test starbit_${layer} GTest::gmock GTest::gtest_main)
    add_test(NAME ${layer} COMMAND ${layer}_test)
  endif()
endforeach()
