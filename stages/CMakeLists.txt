file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/stages/peers/[^/]*$")
add_library(camlane_stages STATIC ${sources})
camlane_export_room(camlane_stages stages)
target_compile_definitions(camlane_stages PRIVATE CAMLANE_HAS_GST_CUDA=${CAMLANE_HAS_GST_CUDA})
target_link_libraries(camlane_stages PUBLIC camlane_pipeline PRIVATE PkgConfig::GST opencv_modules)
if(CAMLANE_HAS_GST_CUDA)
  target_link_libraries(camlane_stages PRIVATE PkgConfig::GST_CUDA)
endif()

# What the benchmarks and tests compare the kernels with.
add_library(camlane_peers STATIC peers/opencv_peer.cpp peers/surround_workload.cpp)
target_link_libraries(camlane_peers PUBLIC camlane_stages camlane_kernel_checks PRIVATE opencv_modules)
