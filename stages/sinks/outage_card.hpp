#pragma once

#include "kernels/draw/draw.hpp"
#include "media/pictures/host_picture.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// The hatched picture that a screen shows in place of a lost camera's last one.
class OutageCard {
 public:
  void remember(const Frame& last) {
    card_.format = last.format;
    card_.info = last.info;
    seen_ = now();
  }

  /// In the last frame's format, and timed as if the camera had gone on.
  std::optional<Frame> next() {
    if (seen_ == 0) return {};
    if (card_.view.format != card_.format.image) {
      HostPicture rgba;
      kernels::fill(rgba.reset(card_.format.with_pixel(PixelFormat::rgba).image), kernels::Fill::hatch,
                    Executor::cpu());
      card_.view = pixels_.reset(card_.format.image);
      HostConverter()(rgba.view(), card_.view);
    }
    Frame frame = card_;
    frame.info.time += now() - seen_;
    return frame;
  }

 private:
  Frame card_;
  HostPicture pixels_;
  Nanos seen_ = 0;
};

}  // namespace camlane::stages
