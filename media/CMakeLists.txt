file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(camlane_media STATIC ${sources})
camlane_export_room(camlane_media media)
target_link_libraries(camlane_media PUBLIC camlane_pipeline PRIVATE PkgConfig::GST PkgConfig::LIBAV PkgConfig::CURL PkgConfig::NVDEC opencv_modules)
