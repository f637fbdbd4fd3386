#pragma once

#include "pipeline/source.hpp"

namespace camlane::pipeline {

/// How a consumer wants its frames. The planner adds the steps that make them so.
struct FrameRequirements {
  /// Anything else is converted to the first. Empty takes all.
  std::vector<PixelFormat> pixels = {PixelFormat::rgba};
  bool on_host = true;
  /// Later frames are scaled to the size of the first.
  bool keeps_size = false;
  /// Scales larger pictures down to this on their longer side.
  int max_side = 0;
  /// The most frames that it holds at once. Pools count them in, so that a stalled consumer starves nobody.
  int quota = 0;
  /// It wants a frame only now and then, and can do without one when its few buffers are taken.
  bool on_demand = false;
  /// Otherwise it is given only a frame's format, times and boxes.
  bool needs_pixels = true;
};

struct Tap {
  /// A node of the feed, or `kFeedInput`.
  int node;
  FrameRequirements requirements;
};

inline constexpr int kFeedInput = -1;

/// Takes finished frames from one feed: an output, a join, a detector, a preview or the application.
class Consumer {
 public:
  virtual ~Consumer() = default;

  [[nodiscard]] virtual FrameRequirements requirements() const = 0;
  /// Asked before the work is queued. Steps that only this consumer needs are skipped if it declines.
  virtual bool wants(const FrameInfo& /*info*/) { return true; }
  /// It has failed, and will want no frame again.
  [[nodiscard]] virtual bool has_given_up() const { return false; }
  /// One frame for each node that it is attached to, all complete. It may block only if the feed is not live.
  virtual void deliver(std::span<const Frame> frames) = 0;
  /// From the camera's thread.
  virtual void camera_lost() {}
  /// It gets no more frames, since its feed has ended or goes on without it.
  virtual void feed_ended(bool /*failed*/) {}
};

}  // namespace camlane::pipeline
