# A project of its own, built against an installed camlane:
#   cmake -S tools/examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(camlane_examples CXX)
find_package(camlane REQUIRED)

foreach(example receive push own_stage)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE camlane::camlane)
endforeach()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  foreach(example detector_input own_gpu_stage call_kernel)
    add_executable(${example} ${example}.cu)
    target_compile_features(${example} PRIVATE cuda_std_17)
    target_link_libraries(${example} PRIVATE camlane::camlane)
  endforeach()
endif()
