#pragma once

// NVDEC's headers need the driver's types first.
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h>

#include "media/common.hpp"

namespace camlane::media {

/// The driver's decoder library. It is opened at run time, since the toolkit has none to link with.
struct Cuvid {
  tcuvidGetDecoderCaps* get_decoder_caps = nullptr;
  tcuvidCreateDecoder* create_decoder = nullptr;
  tcuvidDestroyDecoder* destroy_decoder = nullptr;
  tcuvidDecodePicture* decode_picture = nullptr;
  tcuvidGetDecodeStatus* get_decode_status = nullptr;
  tcuvidMapVideoFrame64* map_frame = nullptr;
  tcuvidUnmapVideoFrame64* unmap_frame = nullptr;
  tcuvidCreateVideoParser* create_parser = nullptr;
  tcuvidParseVideoData* parse = nullptr;
  tcuvidDestroyVideoParser* destroy_parser = nullptr;
};

/// Null where the driver lacks it, as in a container without the video capability.
const Cuvid* find_cuvid();

/// `action` completes "cannot".
void check_cuvid(CUresult result, const char* action);

/// How one sequence is decoded.
struct NvdecSetup {
  CUVIDDECODECREATEINFO decoder = {};
  /// The part of a surface that is shown.
  ImageFormat image;
  int left = 0;
  int top = 0;
  int engines = 1;
};

/// `gpu` is the thread's current one. Throws why it cannot decode this.
NvdecSetup set_up_for(const CUVIDEOFORMAT& format, int spare_surfaces, int gpu);

/// Whether a session that was started for one can decode the other.
bool is_same_session(const NvdecSetup& a, const NvdecSetup& b);

// On the thread's current GPU.
CUvideodecoder start_session(const NvdecSetup& setup);
void end_session(CUvideodecoder session);

}  // namespace camlane::media
