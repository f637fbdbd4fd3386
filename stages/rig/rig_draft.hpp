#pragma once

#include "pipeline/base/json.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// A rig being edited on the live page. A draft names no file on this machine: its lenses are the config's,
/// or text that it carries. A point's `at` is in shares of the picture's width and height.
class RigDraft {
 public:
  /// `still` gives a camera's picture as a JPEG, or nothing.
  RigDraft(const Config& config, std::function<std::string(const std::string& camera)> still);

  /// The draft to start from: the config's rig, if it has one.
  [[nodiscard]] Json current() const;
  /// Each camera's fit or fault, the view as a JPEG in base64, and the rig file's text.
  [[nodiscard]] Json solve(const Json& draft) const;

 private:
  const Config& config_;
  std::function<std::string(const std::string&)> still_;
  const StageConfig* surround_ = nullptr;
};

}  // namespace camlane::stages
