#pragma once

#include "media/pictures/host_picture.hpp"
#include "media/pictures/nvjpeg_encoder.hpp"

namespace camlane::media {

/// Encodes grey and RGBA frames: on the GPU where nvJPEG is installed and works, and else with OpenCV. One
/// thread uses it at a time.
class JpegEncoder {
 public:
  explicit JpegEncoder(Device& device)
      : device_(device), uses_gpu_(device.is_cuda() && NvjpegEncoder::is_installed()) {}

  /// Otherwise it takes its frames in GPU memory.
  [[nodiscard]] bool wants_host_frames() const { return !takes_gpu_frames_; }
  [[nodiscard]] std::string name() const { return uses_gpu_ ? "nvJPEG" : "OpenCV"; }

  /// Does now what would make the first frame slow.
  void prepare();
  std::string encode(const ImageView& picture, int quality);

 private:
  void give_up_on_gpu(const std::exception& error);
  ImageView on_host(const ImageView& picture);

  Device& device_;
  bool uses_gpu_;
  const bool takes_gpu_frames_ = uses_gpu_;
  std::optional<NvjpegEncoder> gpu_;
  std::unique_ptr<Stream> download_;
  HostPicture downloaded_;
};

}  // namespace camlane::media
