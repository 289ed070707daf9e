# Collects in the folder STARBIT_NOTICES the licence notices of the libraries whose headers put code
# into Starbit's binaries. Parquet.cmake adds Arrow's, and the Python package those of its own.

set(STARBIT_NOTICES ${PROJECT_BINARY_DIR}/notices)
set(headers "")
foreach(header absl/status/status.h CLI/CLI.hpp fast_float/fast_float.h fmt/args.h hwy/highway.h
               liburing.h re2/re2.h roaring/roaring.h simdjson.h xxhash.h)
  unset(path)
  find_file(path ${header} NO_CACHE)
  if(path)
    list(APPEND headers ${path})
  endif()
endforeach()

# A missing notice is only a warning here, so that a system without dpkg can build.
set(copy ${PROJECT_SOURCE_DIR}/scripts/copy-notices)
add_custom_command(OUTPUT ${STARBIT_NOTICES}.stamp
  COMMAND ${copy} ${STARBIT_NOTICES} ${headers} || true
  COMMAND ${CMAKE_COMMAND} -E touch ${STARBIT_NOTICES}.stamp
  DEPENDS ${copy} ${headers}
  COMMENT "Copying licence notices")
add_custom_target(starbit_notices DEPENDS ${STARBIT_NOTICES}.stamp)
add_dependencies(starbit_shared starbit_notices)
