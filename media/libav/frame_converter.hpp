#pragma once

#include "media/libav/libav.hpp"

struct SwsContext;

namespace camlane::media {

/// Makes FFmpeg's frames ours: as they are where the kernels read their format, and else in the nearest that
/// they do. Colour is left to the caller.
class FrameConverter {
 public:
  FrameConverter() = default;
  ~FrameConverter();
  FrameConverter(const FrameConverter&) = delete;
  FrameConverter& operator=(const FrameConverter&) = delete;

  Frame take(AvOwned<AVFrame> frame);

 private:
  AvOwned<AVFrame> convert(const AVFrame& frame);

  SwsContext* scaler_ = nullptr;
};

}  // namespace camlane::media
