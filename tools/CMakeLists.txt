find_path(CLI11_INCLUDE CLI/CLI.hpp REQUIRED)

# What the benchmarks and tests compare the kernels with.
file(GLOB sources CONFIGURE_DEPENDS bench/peers/*.cpp)
add_library(camlane_peers STATIC ${sources})
camlane_export_room(camlane_peers tools)
target_link_libraries(camlane_peers PUBLIC camlane_stages camlane_kernel_checks PRIVATE opencv_modules)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp batch/*.cpp bench/*.cpp doctor/*.cpp profile/*.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main.cpp$")
add_library(camlane_commands STATIC ${sources})
target_link_libraries(camlane_commands PUBLIC camlane_session camlane_peers $<TARGET_NAME_IF_EXISTS:camlane_gpu_timing>)
target_compile_definitions(camlane_commands PRIVATE CAMLANE_CUDA_VERSION="${CUDAToolkit_VERSION}")
target_include_directories(camlane_commands SYSTEM PRIVATE ${CLI11_INCLUDE})
# CLI11 takes as long as a whole batch.
set_source_files_properties(cli/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(camlane_main OBJECT cli/main.cpp)
target_link_libraries(camlane_main PUBLIC camlane_commands)

add_executable(camlane_program)
set_target_properties(camlane_program PROPERTIES OUTPUT_NAME camlane)
target_link_libraries(camlane_program PRIVATE camlane_main)

camlane_optimise_lightly(camlane_commands)

option(CAMLANE_WHEEL "Fail if the Python package cannot be built; setup.py sets it" OFF)
if(TARGET camlane_python)
  add_subdirectory(python)
elseif(CAMLANE_WHEEL)
  message(FATAL_ERROR "camlane: a wheel needs the Python package, and a line above says why there is none")
endif()

include(package/package.cmake)
