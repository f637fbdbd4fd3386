#pragma once

#include "media/common.hpp"
#include "pipeline/base/flag.hpp"

namespace camlane::media {

class CameraStream;

/// Feeds a `CameraStream` from threads of its own, until it is destroyed.
class Capture {
 public:
  virtual ~Capture() = default;

  /// What the container states, or 0.
  [[nodiscard]] virtual Nanos duration() const { return 0; }
  /// It is raised once those threads have ended, which may be long after this is gone.
  [[nodiscard]] virtual std::shared_ptr<const Flag> ended() const = 0;
};

}  // namespace camlane::media
