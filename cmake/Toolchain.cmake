set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # __int128 in the standard type traits
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Loops over vectors need the vectorizer; the rest of -O3 only lengthens the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fvect-cost-model=dynamic")
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(STARBIT_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these wrongly inside std::string, std::variant and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(STARBIT_SANITIZE)
  add_compile_options(-fsanitize=${STARBIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${STARBIT_SANITIZE})
endif()

# Most of a file's compile time goes into library headers, so files are compiled in batches. Private
# names must therefore differ within a target. A batch stays within a folder, so that a new file
# changes few of them. A file with Highway kernels includes itself once per instruction set, and
# stands alone.
function(starbit_compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${STARBIT_BATCHES} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} kernels REGEX "^#define HWY_TARGET_INCLUDE")
    if(NOT kernels)
      cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
      cmake_path(GET path PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} folder)
      list(APPEND in_${folder} ${source})
      list(LENGTH in_${folder} count)
      math(EXPR batch "(${count} - 1) / 12")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${batch})
    endif()
  endforeach()
endfunction()

# Makes the library starbit_<folder> from the folder's sources. Other arguments are its libraries.
function(starbit_add_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  add_library(starbit_${folder} STATIC ${sources})
  target_include_directories(starbit_${folder} PUBLIC ${PROJECT_SOURCE_DIR}
                                                      ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(starbit_${folder} PUBLIC ${ARGN})
  starbit_compile_in_batches(starbit_${folder})
  set_property(GLOBAL APPEND PROPERTY STARBIT_OBJECTS $<TARGET_OBJECTS:starbit_${folder}>)
endfunction()
