#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// Encodes JPEG on a GPU with the toolkit's nvJPEG, which is opened at run time. One thread uses it at a
/// time.
class NvjpegEncoder {
 public:
  static bool is_installed();

  /// The first on a GPU takes a third of a second. Throws if nvJPEG does not work there.
  explicit NvjpegEncoder(Device& device);

  /// A whole grey or RGBA picture in GPU memory.
  std::string encode(const ImageView& picture, int quality);

 private:
  ImageView as_yuv(const ImageView& rgba);

  Device& device_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> encoded_;
  void* handle_;
  std::shared_ptr<void> state_;
  std::shared_ptr<void> settings_;
  Buffer yuv_ = no_buffer();
  std::size_t yuv_bytes_ = 0;
};

}  // namespace camlane::media
