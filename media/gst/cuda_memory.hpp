#pragma once

#include <gst/video/video.h>

#include "media/common.hpp"

// Frames that NVDEC leaves on the GPU. Without gstreamer-cuda-1.0 they come through system memory instead.
namespace camlane::media {

inline constexpr const char* kCudaCaps = "video/x-raw(memory:CUDAMemory),format={NV12,P010_10LE,Y444}";

/// Makes the pipeline's decoders work in that card's primary context. False if frames cannot stay on the GPU.
bool share_cuda_context(GstElement* pipeline, int gpu);

bool is_in_cuda_memory(GstBuffer* buffer);

/// Maps a frame in CUDA memory, once the decoder has finished writing it.
bool map_cuda_frame(GstVideoFrame& frame, GstVideoInfo& info, GstBuffer* buffer);

}  // namespace camlane::media
