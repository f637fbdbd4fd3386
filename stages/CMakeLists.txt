file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(camlane_stages STATIC ${sources})
camlane_export_room(camlane_stages stages)
target_link_libraries(camlane_stages PUBLIC camlane_media PRIVATE  opencv_modules)
