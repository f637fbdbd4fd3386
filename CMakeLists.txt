cmake_minimum_required(VERSION 3.22)
project(camlane VERSION 0.2.0 DESCRIPTION "A streaming video pipeline for several cameras" LANGUAGES CXX)

option(CAMLANE_TESTS "Build the tests" ON)
# Most files here are short and their headers are not, so batches build several times as fast.
option(CMAKE_UNITY_BUILD "Compile sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14 CACHE STRING "Sources in a batch")

include(kernels/toolchain.cmake)
include(GNUInstallDirs)

find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
include(media/dependencies.cmake)

add_subdirectory(kernels)
add_subdirectory(pipeline)
add_subdirectory(media)
add_subdirectory(stages)
add_subdirectory(api)
add_subdirectory(tools)
if(CAMLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
