#pragma once

#include "pipeline/stage.hpp"

namespace camlane::pipeline {

/// Where a lane's frames come from: a camera or a join. The lane's thread calls it.
class LaneInput {
 public:
  enum class Result { frames, nothing_yet, ended };

  virtual ~LaneInput() = default;

  /// Fills one of each for every input. A missing input is an empty frame.
  virtual Result next(std::span<Frame> frames, std::span<Presence> presence, FrameInfo& info, bool wait) = 0;
  virtual void count_out(const FrameInfo& info, Nanos moment) = 0;
  virtual void count_drop(const char* reason) = 0;
  /// The lane cannot go on. What is still queued comes out of `next`, and then it ends.
  virtual void abandon(const std::string& reason) = 0;
  /// The lane has finished. Returns whether the feed failed.
  virtual bool close() = 0;
};

}  // namespace camlane::pipeline
