# libstarbit.so, from the objects of the layers. It is what other projects link, as starbit::starbit.

get_property(objects GLOBAL PROPERTY STARBIT_OBJECTS)
add_library(starbit_shared SHARED ${objects})
add_library(starbit::starbit ALIAS starbit_shared)
target_compile_features(starbit_shared INTERFACE cxx_std_20)
target_include_directories(starbit_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(starbit_shared PUBLIC absl::statusor PRIVATE starbit_api)

# Worker threads outlive every database, so the library's code must never be unloaded.
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(starbit_shared PRIVATE LINKER:--version-script=${exports},--as-needed,-z,nodelete)

# Before 1.0, each minor version may change the binary interface.
set_target_properties(starbit_shared PROPERTIES
  OUTPUT_NAME starbit
  EXPORT_NAME starbit
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
