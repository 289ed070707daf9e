find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(roaring REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
foreach(library hwy lz4 uring xxhash zstd)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET lib${library})
endforeach()
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
include_directories(SYSTEM ${FAST_FLOAT_INCLUDE_DIR})
