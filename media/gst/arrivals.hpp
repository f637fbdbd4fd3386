#pragma once

#include "media/gst/library.hpp"

namespace camlane::media {

/// Sees whether anything gets to the muxers and sinks of a pipeline. Elements can drop every frame without an
/// error.
class Arrivals {
 public:
  /// The pipeline is linked, and has not started.
  explicit Arrivals(GstElement* pipeline);

  /// False also where no sink is known that could be watched.
  [[nodiscard]] bool are_missing() const;

 private:
  struct Gate;

  std::vector<std::shared_ptr<Gate>> gates_;
};

}  // namespace camlane::media
