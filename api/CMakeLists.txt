# The live page is one file in the program, so that it needs no other route and no internet.
set(page_parts page.css common.js server.js tiles.js figures.js tuning.js live.js draft.js still.js points.js calibrate.js main.js)
file(READ web/page/page.html page)
foreach(part IN LISTS page_parts)
  file(READ web/page/${part} text)
  string(REPLACE "/* ${part} */" "${text}" page "${page}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/page/${part} web/page/page.html)
endforeach()
file(CONFIGURE OUTPUT live_page.cpp @ONLY
     CONTENT "namespace camlane::api {\nextern const char* const kLivePage;\nconst char* const kLivePage = R\"page(@page@)page\";\n}\n")

pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.71)

file(GLOB sources CONFIGURE_DEPENDS *.cpp own/*.cpp web/*.cpp)
add_library(camlane_session STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/live_page.cpp)
camlane_export_room(camlane_session api)
target_include_directories(camlane_session PUBLIC include)
target_compile_definitions(camlane_session PUBLIC CAMLANE_VERSION="${PROJECT_VERSION}")
target_link_libraries(camlane_session PUBLIC camlane_stages PRIVATE PkgConfig::MICROHTTPD ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp)
add_library(camlane SHARED ${sources})
add_library(camlane::camlane ALIAS camlane)
# SOVERSION goes up with any change to the layout of the public types; a test holds it to that. The file's own name
# has it too, so that installing never puts a new layout behind an old link.
set(soversion 1)
set_target_properties(camlane PROPERTIES VERSION ${soversion}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} SOVERSION ${soversion})
target_compile_features(camlane INTERFACE cxx_std_17)
target_include_directories(camlane PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(camlane PRIVATE camlane_session)
# Only the public API is exported, and the code stays loaded, since GStreamer keeps callbacks into it.
target_link_options(camlane PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cpp/exports.map LINKER:-z,nodelete)

if(NOT CAMLANE_SANITIZE)
  # Else a missing library would show only when a user links against this one.
  target_link_options(camlane PRIVATE LINKER:--no-undefined)
endif()

add_subdirectory(python)
