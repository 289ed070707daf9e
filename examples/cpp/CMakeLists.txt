# A project of its own. It uses an installed Starbit, or fetches one if STARBIT_GIT_URL is set.
cmake_minimum_required(VERSION 3.22)
project(star LANGUAGES CXX)

if(STARBIT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(starbit GIT_REPOSITORY ${STARBIT_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(starbit)
else()
  find_package(starbit 0.1 REQUIRED)
endif()

foreach(program star batches)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} starbit::starbit)
endforeach()
