#pragma once

#include "kernels/denoise/motion.hpp"
#include "kernels/denoise/noise.hpp"

// The passes in their order, for both backends.
namespace camlane::kernels::denoising {

template <int kChannels, class Backend>
void run_passes(const Frame& frame, const Backend& backend) {
  backend.template run<Shrink<kChannels>>(frame);
  if (!frame.is_first) backend.template run<MatchCells>(frame);
  backend.template run<MatchBlocks<kChannels>>(frame);
  if (!frame.is_first) backend.template update_history<kChannels>(frame);
  backend.template run<SurveyNoise>(frame);
  backend.template smooth<kChannels, 0>(frame);
  // This one reads no picture, so it is the same for grey.
  backend.template smooth<4, 1>(frame);
  backend.template smooth<kChannels, 2>(frame);
}

/// `backend.run<Pass>(frame)` runs a pass on every tile, after the passes before it. The passes that take
/// most of the time, `update_history` and `smooth`, are each backend's own.
template <class Backend>
void run_passes(const Frame& frame, bool is_gray, const Backend& backend) {
  if (is_gray) return run_passes<1>(frame, backend);
  run_passes<4>(frame, backend);
}

}  // namespace camlane::kernels::denoising
