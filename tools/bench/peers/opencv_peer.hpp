#pragma once

#include <functional>

#include "kernels/check/operation.hpp"

namespace camlane::tools {

/// An operation as OpenCV does it.
struct OpenCvPeer {
  /// Only the call itself: any change of layout that OpenCV needs was made beforehand.
  std::function<void()> run;
  /// Of the last run, in the operation's format. Empty where OpenCV's definition differs from ours.
  std::function<kernels::Picture()> result;
};

/// The inputs are in host memory, and must outlive the peer. `run` is empty where OpenCV has no such call.
OpenCvPeer opencv_peer(const kernels::Operation& operation, const std::vector<kernels::Picture>& inputs);
void set_opencv_threads(int threads);
std::string opencv_version();

}  // namespace camlane::tools
