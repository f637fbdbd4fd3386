#include "media/nvdec/cuvid.hpp"

#include <map>
#include <mutex>

#include "media/decode/decoded.hpp"
#include "media/shared_library.hpp"

namespace camlane::media {
namespace {

std::string describe(const CUVIDEOFORMAT& format) {
  constexpr std::array kChroma = {"grey", "4:2:0", "4:2:2", "4:4:4"};
  return fmt::format("{}-bit {}", 8 + format.bit_depth_luma_minus8, kChroma.at(format.chroma_format));
}

/// One that keeps all of the chroma, except for the 4:2:2 JPEG of cameras, which NVDEC gives as 4:2:0.
std::optional<std::pair<cudaVideoSurfaceFormat, PixelFormat>> surface_for(const CUVIDEOFORMAT& format) {
  if (format.codec == cudaVideoCodec_JPEG) {
    // It would lose three quarters of its chroma, and may be RGB.
    if (format.chroma_format == cudaVideoChromaFormat_444) return {};
    return {{cudaVideoSurfaceFormat_NV12, PixelFormat::nv12}};
  }
  if (format.bit_depth_luma_minus8 > 2) return {};
  if (format.chroma_format == cudaVideoChromaFormat_444) {
    if (format.bit_depth_luma_minus8 > 0) return {};
    return {{cudaVideoSurfaceFormat_YUV444, PixelFormat::i444}};
  }
  if (format.chroma_format == cudaVideoChromaFormat_422) return {};
  if (format.bit_depth_luma_minus8 > 0) return {{cudaVideoSurfaceFormat_P016, PixelFormat::p010}};
  return {{cudaVideoSurfaceFormat_NV12, PixelFormat::nv12}};
}

/// Asked once, since the driver takes milliseconds to answer and holds up every other session meanwhile.
CUVIDDECODECAPS caps_for(const CUVIDEOFORMAT& format, int gpu) {
  static std::mutex mutex;
  static std::map<std::array<int, 4>, CUVIDDECODECAPS> answers;
  const std::array<int, 4> question = {gpu, format.codec, format.chroma_format, format.bit_depth_luma_minus8};
  const std::lock_guard lock(mutex);
  if (const auto known = answers.find(question); known != answers.end()) return known->second;
  CUVIDDECODECAPS caps = {.eCodecType = format.codec,
                          .eChromaFormat = format.chroma_format,
                          .nBitDepthMinus8 = format.bit_depth_luma_minus8};
  check_cuvid(find_cuvid()->get_decoder_caps(&caps), "ask what the GPU decodes");
  answers.emplace(question, caps);
  return caps;
}

}  // namespace

const Cuvid* find_cuvid() {
  static const std::optional<Cuvid> kCuvid = [] {
    SharedLibrary library("libnvcuvid.so.1");
    Cuvid cuvid;
    library.bind(cuvid.get_decoder_caps, "cuvidGetDecoderCaps");
    library.bind(cuvid.create_decoder, "cuvidCreateDecoder");
    library.bind(cuvid.destroy_decoder, "cuvidDestroyDecoder");
    library.bind(cuvid.decode_picture, "cuvidDecodePicture");
    library.bind(cuvid.get_decode_status, "cuvidGetDecodeStatus");
    library.bind(cuvid.map_frame, "cuvidMapVideoFrame64");
    library.bind(cuvid.unmap_frame, "cuvidUnmapVideoFrame64");
    library.bind(cuvid.create_parser, "cuvidCreateVideoParser");
    library.bind(cuvid.parse, "cuvidParseVideoData");
    library.bind(cuvid.destroy_parser, "cuvidDestroyVideoParser");
    return library.has_all() ? std::optional(cuvid) : std::nullopt;
  }();
  return kCuvid ? &*kCuvid : nullptr;
}

void check_cuvid(CUresult result, const char* action) {
  constexpr int kOutOfMemory = 2;
  if (static_cast<int>(result) == kOutOfMemory) fail("cannot {}: the GPU is out of memory", action);
  if (result != CUDA_SUCCESS) fail("cannot {}: CUDA error {}", action, static_cast<int>(result));
}

NvdecSetup set_up_for(const CUVIDEOFORMAT& format, int spare_surfaces, int gpu) {
  constexpr unsigned kMostSurfaces = 32;
  constexpr unsigned kMacroblockPixels = 16 * 16;
  const CUVIDDECODECAPS caps = caps_for(format, gpu);
  // The identity matrix. NVDEC would pass its green, blue and red planes off as YUV.
  if (format.codec != cudaVideoCodec_JPEG && format.chroma_format == cudaVideoChromaFormat_444 &&
      format.video_signal_description.matrix_coefficients == 0)
    fail("it is coded as RGB");
  const auto surface = surface_for(format);
  if (caps.bIsSupported == 0 || !surface || (caps.nOutputFormatMask & (1U << surface->first)) == 0)
    fail("this GPU does not take {} in this codec", describe(format));
  const unsigned width = format.coded_width;
  const unsigned height = format.coded_height;
  if (width < caps.nMinWidth || height < caps.nMinHeight || width > caps.nMaxWidth ||
      height > caps.nMaxHeight || width * height / kMacroblockPixels > caps.nMaxMBCount) {
    fail("it is {}x{}, and this GPU takes {}x{} to {}x{}", width, height, caps.nMinWidth, caps.nMinHeight,
         caps.nMaxWidth, caps.nMaxHeight);
  }

  NvdecSetup setup;
  CUVIDDECODECREATEINFO& decoder = setup.decoder;
  decoder.CodecType = format.codec;
  decoder.ChromaFormat = format.chroma_format;
  decoder.bitDepthMinus8 = format.bit_depth_luma_minus8;
  decoder.OutputFormat = surface->first;
  decoder.ulCreationFlags = cudaVideoCreate_PreferCUVID;
  decoder.DeinterlaceMode = cudaVideoDeinterlaceMode_Weave;
  // The whole coded picture, so that NVDEC neither scales nor crops. Its surfaces have even sides.
  decoder.ulWidth = decoder.ulMaxWidth = decoder.ulTargetWidth = width + width % 2;
  decoder.ulHeight = decoder.ulMaxHeight = decoder.ulTargetHeight = height + height % 2;
  decoder.ulNumDecodeSurfaces =
      std::min<unsigned>(format.min_num_decode_surfaces + spare_surfaces, kMostSurfaces);
  decoder.ulNumOutputSurfaces = 1;
  setup.left = format.display_area.left;
  setup.top = format.display_area.top;
  setup.image = {surface->second, format.display_area.right - setup.left,
                 format.display_area.bottom - setup.top};
  if (setup.left < 0 || setup.top < 0 || setup.image.width <= 0 || setup.image.height <= 0 ||
      std::cmp_greater(format.display_area.right, decoder.ulWidth) ||
      std::cmp_greater(format.display_area.bottom, decoder.ulHeight))
    fail("its crop lies outside its picture");
  require_usable_size(setup.image.size());
  setup.engines = std::max<int>(caps.nNumNVDECs, 1);
  return setup;
}

bool is_same_session(const NvdecSetup& a, const NvdecSetup& b) {
  const auto essentials = [](const CUVIDDECODECREATEINFO& info) {
    return std::tuple(info.CodecType, info.ulWidth, info.ulHeight, info.ChromaFormat, info.bitDepthMinus8,
                      info.ulNumDecodeSurfaces);
  };
  return essentials(a.decoder) == essentials(b.decoder);
}

CUvideodecoder start_session(const NvdecSetup& setup) {
  // Sessions that are made at the same time get uneven shares of the engines, and are ready no sooner.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  CUVIDDECODECREATEINFO settings = setup.decoder;
  CUvideodecoder session = nullptr;
  check_cuvid(find_cuvid()->create_decoder(&session, &settings), "start a session");
  return session;
}

void end_session(CUvideodecoder session) {
  check_cuvid(find_cuvid()->destroy_decoder(session), "end a session");
}

}  // namespace camlane::media
