#include "media/pictures/nvjpeg_encoder.hpp"

#include <map>
#include <mutex>

#include "kernels/convert/convert.hpp"
#include "media/pictures/picture_encoding.hpp"
#include "media/shared_library.hpp"
#include "pipeline/device/cuda_context.hpp"

namespace camlane::media {
namespace {

/// The few calls that are needed are declared here, since a build may lack nvjpeg.h where the library is
/// installed later. They are the same in its versions 12 and 13. Handles are opaque, and 0 is success.
struct Nvjpeg {
  enum Sampling : int { k420 = 2, kGray = 6 };
  struct Image {
    std::array<std::uint8_t*, 4> planes = {};
    std::array<std::size_t, 4> pitches = {};
  };
  using CudaStream = void*;

  int (*create)(void** handle) = nullptr;
  int (*create_state)(void* handle, void** state, CudaStream) = nullptr;
  int (*destroy_state)(void* state) = nullptr;
  int (*create_settings)(void* handle, void** settings, CudaStream) = nullptr;
  int (*destroy_settings)(void* settings) = nullptr;
  int (*set_quality)(void* settings, int quality, CudaStream) = nullptr;
  int (*set_sampling)(void* settings, Sampling, CudaStream) = nullptr;
  int (*encode)(void* handle, void* state, void* settings, const Image*, Sampling, int width, int height,
                CudaStream) = nullptr;
  int (*retrieve)(void* handle, void* state, char* bytes, std::size_t* size, CudaStream) = nullptr;
};

std::optional<Nvjpeg> open_nvjpeg() {
  // Only by version: a Jetson's libnvjpeg.so is another library.
  for (const char* name : {"libnvjpeg.so.13", "libnvjpeg.so.12"}) {
    SharedLibrary library(name);
    Nvjpeg calls;
    library.bind(calls.create, "nvjpegCreateSimple");
    library.bind(calls.create_state, "nvjpegEncoderStateCreate");
    library.bind(calls.destroy_state, "nvjpegEncoderStateDestroy");
    library.bind(calls.create_settings, "nvjpegEncoderParamsCreate");
    library.bind(calls.destroy_settings, "nvjpegEncoderParamsDestroy");
    library.bind(calls.set_quality, "nvjpegEncoderParamsSetQuality");
    library.bind(calls.set_sampling, "nvjpegEncoderParamsSetSamplingFactors");
    library.bind(calls.encode, "nvjpegEncodeYUV");
    library.bind(calls.retrieve, "nvjpegEncodeRetrieveBitstream");
    if (library.has_all()) return calls;
  }
  return {};
}

const std::optional<Nvjpeg>& nvjpeg() {
  static const std::optional<Nvjpeg> kCalls = open_nvjpeg();
  return kCalls;
}

void check_nvjpeg(int status, const char* action) {
  if (status != 0) fail("nvJPEG cannot {}: status {}", action, status);
}

/// One for each GPU, kept for the life of the process, since it is slow to make and threads may share it.
void* nvjpeg_handle_on(const Device& device) {
  static std::mutex mutex;
  static std::map<int, void*> handles;
  device.bind_thread();
  const std::lock_guard lock(mutex);
  void*& handle = handles[device.info().gpu.value()];
  if (void* made = nullptr; handle == nullptr) {
    check_nvjpeg(nvjpeg()->create(&made), "start");
    handle = made;
    log::debug("nvJPEG has started");
  }
  return handle;
}

std::shared_ptr<void> own_nvjpeg(void* part, int (*destroy)(void*)) {
  return {part, [destroy](void* done) {
            const CudaContextGuard guard;
            if (const int status = destroy(done); status != 0)
              log::debug("nvJPEG cannot free an encoder: status {}", status);
          }};
}

}  // namespace

bool NvjpegEncoder::is_installed() { return nvjpeg().has_value(); }

NvjpegEncoder::NvjpegEncoder(Device& device) : device_(device), handle_(nvjpeg_handle_on(device)) {
  stream_ = device.make_stream();
  encoded_ = device.make_event(Event::Use::wake);
  void* part = nullptr;
  check_nvjpeg(nvjpeg()->create_state(handle_, &part, stream_->executor().stream), "make an encoder");
  state_ = own_nvjpeg(part, nvjpeg()->destroy_state);
  check_nvjpeg(nvjpeg()->create_settings(handle_, &part, stream_->executor().stream), "make its settings");
  settings_ = own_nvjpeg(part, nvjpeg()->destroy_settings);
  // Its kernels are loaded when they first run, and that holds up everything else on the GPU.
  const ImageFormat trial = {PixelFormat::rgba, 64, 64};
  const Buffer black = device.copy_in(std::vector<std::byte>(kernels::layout_bytes(trial)));
  encode(kernels::lay_out(trial, black.get(), Memory::device), kJpegQuality);
}

/// nvJPEG takes no RGBA.
ImageView NvjpegEncoder::as_yuv(const ImageView& rgba) {
  const ImageFormat format = {PixelFormat::i420,
                              rgba.width() + rgba.width() % 2,
                              rgba.height() + rgba.height() % 2,
                              {kernels::Matrix::bt601, kernels::Range::full}};
  if (const std::size_t bytes = kernels::layout_bytes(format); bytes > yuv_bytes_) {
    yuv_ = device_.allocate(bytes, Memory::device);
    yuv_bytes_ = bytes;
  }
  const ImageView yuv = kernels::lay_out(format, yuv_.get(), Memory::device);
  kernels::to_yuv420(rgba, yuv, stream_->executor());
  return yuv;
}

std::string NvjpegEncoder::encode(const ImageView& picture, int quality) {
  const Nvjpeg& calls = *nvjpeg();
  void* const stream = stream_->executor().stream;
  device_.bind_thread();
  const ImageView planar = picture.is_gray() ? picture : as_yuv(picture);
  const Nvjpeg::Sampling sampling = picture.is_gray() ? Nvjpeg::kGray : Nvjpeg::k420;
  Nvjpeg::Image image;
  for (int plane = 0; plane < kernels::plane_count(planar.format.pixel); ++plane) {
    image.planes[plane] = planar.planes[plane].data;
    image.pitches[plane] = planar.planes[plane].pitch;
  }
  check_nvjpeg(calls.set_quality(settings_.get(), quality, stream), "set the quality");
  check_nvjpeg(calls.set_sampling(settings_.get(), sampling, stream), "set the sampling");
  check_nvjpeg(calls.encode(handle_, state_.get(), settings_.get(), &image, sampling, picture.width(),
                            picture.height(), stream),
               "encode a picture");
  // This wait sleeps, and nvJPEG's own would spin.
  stream_->record(*encoded_);
  encoded_->wait();
  std::size_t size = 0;
  check_nvjpeg(calls.retrieve(handle_, state_.get(), nullptr, &size, stream), "tell a picture's size");
  std::string bytes(size, '\0');
  check_nvjpeg(calls.retrieve(handle_, state_.get(), bytes.data(), &size, stream), "hand over a picture");
  stream_->record(*encoded_);
  encoded_->wait();
  bytes.resize(size);
  return bytes;
}

}  // namespace camlane::media
