pkg_check_modules(GST REQUIRED IMPORTED_TARGET gstreamer-1.0>=1.20 gstreamer-app-1.0 gstreamer-video-1.0 gstreamer-base-1.0
                  gstreamer-codecparsers-1.0 gstreamer-rtsp-server-1.0 gio-2.0)
# FFmpeg 4.4 and newer.
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat>=58.76 libavcodec libavutil libswscale)

# By module, since Debian's CMake files for OpenCV come only with all of it, and JetPack has its own build.
find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_library(opencv_modules INTERFACE IMPORTED)
target_include_directories(opencv_modules INTERFACE ${OPENCV_INCLUDE})
foreach(module core imgproc imgcodecs calib3d)
  find_library(OPENCV_${module} opencv_${module} REQUIRED)
  target_link_libraries(opencv_modules INTERFACE ${OPENCV_${module}})
endforeach()

# Only headers: the library comes with the driver.
set(CAMLANE_HAS_NVDEC 0)
if(CAMLANE_HAS_CUDA)
  find_path(NVDEC_INCLUDE ffnvcodec/dynlink_nvcuvid.h)
  if(NVDEC_INCLUDE)
    set(CAMLANE_HAS_NVDEC 1)
  else()
    message(WARNING "NVDEC's headers are missing, so it is reached only through GStreamer: install libffmpeg-nvenc-dev")
  endif()
endif()
