#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// A picture in ordinary memory, for the few conversions that happen outside the pipeline's stages.
class HostPicture {
 public:
  /// Keeps its memory where it can. The contents are undefined.
  const ImageView& reset(const ImageFormat& format) {
    bytes_.resize(kernels::layout_bytes(format));
    view_ = kernels::lay_out(format, bytes_.data(), Memory::host);
    return view_;
  }

  [[nodiscard]] const ImageView& view() const { return view_; }

 private:
  std::vector<std::uint8_t> bytes_;
  ImageView view_;
};

/// Converts between host pictures on the calling thread: any format to itself, RGBA, RGB, NV12 or I420.
/// A 4:2:0 target may have an odd side rounded up.
class HostConverter {
 public:
  void operator()(const ImageView& from, const ImageView& to);

 private:
  HostPicture rgba_;
  HostPicture even_;
};

}  // namespace camlane::media
