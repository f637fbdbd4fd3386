find_package(GTest REQUIRED)
include(GoogleTest)

# The tests' HTTP client.
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
# Code in its header calls OpenSSL, which its pkg-config file lists only for static linking.
if("-DCPPHTTPLIB_OPENSSL_SUPPORT" IN_LIST HTTPLIB_CFLAGS)
  pkg_check_modules(HTTPLIB_CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
  target_link_libraries(PkgConfig::HTTPLIB INTERFACE PkgConfig::HTTPLIB_CRYPTO)
endif()

add_library(test_support STATIC support/environment.cpp support/workspace.cpp)
camlane_export_room(test_support tests)
target_compile_definitions(test_support PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC camlane_kernel_checks nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)

# One program for each folder of tests. They spend their time in the product, so they are not optimised.
function(camlane_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}-tests ${sources})
  target_compile_options(${folder}-tests PRIVATE -O0)
  target_link_libraries(${folder}-tests PRIVATE test_support ${ARGN})
  gtest_discover_tests(${folder}-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 1800)
endfunction()

add_library(any_reader STATIC fuzz/any_reader.cpp)
target_link_libraries(any_reader PUBLIC camlane_session test_support PRIVATE opencv_modules)

camlane_tests(kernels camlane_peers opencv_modules)
camlane_tests(pipeline camlane_pipeline)
target_compile_definitions(pipeline-tests PRIVATE SANITIZERS="${CAMLANE_SANITIZE}")
camlane_tests(stages any_reader opencv_modules PkgConfig::GST PkgConfig::LIBAV)
camlane_tests(library camlane opencv_modules PkgConfig::GST ${CMAKE_DL_LIBS})
target_compile_definitions(library-tests PRIVATE SOVERSION=$<TARGET_PROPERTY:camlane,SOVERSION>)
camlane_tests(tools camlane_stages opencv_modules PkgConfig::HTTPLIB)
# A sanitized library loads only into a sanitized program.
target_compile_definitions(tools-tests PRIVATE SANITIZERS="${CAMLANE_SANITIZE}")

add_subdirectory(python)

add_executable(fake-camera support/fake_camera.cpp)
target_link_libraries(fake-camera PRIVATE PkgConfig::GST)
add_dependencies(tools-tests camlane camlane_program fake-camera)

add_subdirectory(stand_ins)
add_dependencies(stages-tests stand-ins)
add_dependencies(tools-tests stand-ins)

if(TARGET camlane_python)
  target_compile_definitions(tools-tests PRIVATE PACKAGE_PYTHON="${Python_EXECUTABLE}")
  add_dependencies(tools-tests camlane_python camlane_python_commands)
endif()

add_library(test-plugin MODULE support/test_plugin.cpp)
target_include_directories(test-plugin PRIVATE ${PROJECT_SOURCE_DIR}/api/include)
add_library(test-plugin-linked MODULE support/test_plugin.cpp)
target_link_libraries(test-plugin-linked PRIVATE camlane)
target_compile_definitions(test-plugin-linked PRIVATE LINKS_CAMLANE)
foreach(plugin test-plugin test-plugin-linked)
  target_compile_options(${plugin} PRIVATE -O0)
  add_dependencies(library-tests ${plugin})
  add_dependencies(tools-tests ${plugin})
endforeach()

foreach(preload failing-sync odd-machine)
  string(REPLACE - _ source ${preload})
  add_library(${preload} MODULE support/${source}.cpp)
  target_compile_options(${preload} PRIVATE -fno-sanitize=all)
  target_link_options(${preload} PRIVATE -fno-sanitize=all)
  add_dependencies(tools-tests ${preload})
endforeach()

add_library(glib-locks MODULE support/glib_locks.cpp)
target_compile_options(glib-locks PRIVATE -fno-sanitize=all)
target_link_options(glib-locks PRIVATE -fno-sanitize=all)
target_include_directories(glib-locks SYSTEM PRIVATE ${GST_INCLUDE_DIRS})
target_link_libraries(glib-locks PRIVATE ${CMAKE_DL_LIBS})

if(CAMLANE_SANITIZE MATCHES "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz-readers fuzz/fuzz_readers.cpp)
  target_link_libraries(fuzz-readers PRIVATE any_reader -fsanitize=fuzzer)
endif()
