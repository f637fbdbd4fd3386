#pragma once

#include "pipeline/metrics/meters.hpp"
#include "pipeline/stage.hpp"

namespace camlane::pipeline {

/// What a lane takes in one go: a camera's frame, or a join's set.
struct InputFrames {
  explicit InputFrames(std::size_t inputs) : frames(inputs), presence(inputs) {}

  /// One of each for every input. A missing input is an empty frame.
  std::vector<Frame> frames;
  std::vector<Presence> presence;
  FrameInfo info;
  /// Goes back with `count_out` or `count_drop`.
  FrameToken token;
};

/// Where a lane's frames come from: a camera, a join or a detector. One lane reads it at a time, and that
/// lane's thread makes the calls, unless they say otherwise.
class LaneInput {
 public:
  enum class Result { frames, nothing_yet, ended };

  virtual ~LaneInput() = default;

  /// Any thread may call these two. Once the first returns, the listener before is not being called.
  void set_loss_listener(std::function<void()> listener) {
    const std::lock_guard lock(listener_mutex_);
    on_lost_ = std::move(listener);
  }
  void tell_camera_lost() {
    const std::lock_guard lock(listener_mutex_);
    if (on_lost_) on_lost_();
  }

  /// Once `leaves` is set, it gives nothing and does not wait: the rest is for another lane.
  virtual Result next(InputFrames& into, bool wait, const std::atomic<bool>& leaves) = 0;
  /// For the thread that has set `leaves`.
  virtual void wake() = 0;
  virtual void count_out(FrameToken token, const FrameInfo& info, Nanos moment) = 0;
  virtual void count_drop(FrameToken token, const char* reason) = 0;
  /// The lane cannot go on. What is still queued comes out of `next`, and then it ends.
  virtual void abandon(const std::string& reason) = 0;
  /// All of the lane's consumers have given up, so its frames are of no more use to it.
  virtual void give_up() = 0;
  /// The lane has finished. Returns whether the feed failed.
  virtual bool close() = 0;

 private:
  std::mutex listener_mutex_;
  std::function<void()> on_lost_;
};

}  // namespace camlane::pipeline
