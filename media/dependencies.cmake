pkg_check_modules(GST REQUIRED IMPORTED_TARGET gstreamer-1.0>=1.20 gstreamer-app-1.0 gstreamer-video-1.0 gstreamer-base-1.0
                  gstreamer-codecparsers-1.0 gstreamer-rtsp-server-1.0 gstreamer-sdp-1.0 gio-2.0)
# FFmpeg 4.4 and newer.
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat>=58.76 libavcodec libavutil libswscale)

# Its build for OpenSSL, through which a camera's certificate is checked.
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.81 openssl)

# By module, since Debian's CMake files for OpenCV come only with all of it, and JetPack has its own build.
find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_library(opencv_modules INTERFACE IMPORTED)
target_include_directories(opencv_modules INTERFACE ${OPENCV_INCLUDE})
foreach(module core imgproc imgcodecs calib3d)
  find_library(OPENCV_${module} opencv_${module} REQUIRED)
  target_link_libraries(opencv_modules INTERFACE ${OPENCV_${module}})
endforeach()

# Only headers: the library comes with the driver.
pkg_check_modules(NVDEC REQUIRED IMPORTED_TARGET ffnvcodec>=11.1)
