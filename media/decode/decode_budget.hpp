#pragma once

#include <atomic>

#include "media/common.hpp"

namespace camlane::media {

class IdleSessions;

/// The decoder sessions and the GPU memory that the files of one or more runs share. Any thread may use it.
class DecodeBudget {
 public:
  /// `sessions`, if given, is for each file whatever it pays. With `idle_sessions`, a file's NVDEC sessions
  /// pass to later files.
  DecodeBudget(std::size_t bytes, std::optional<int> sessions,
               std::shared_ptr<IdleSessions> idle_sessions = {})
      : bytes_(bytes), sessions_(sessions), idle_sessions_(std::move(idle_sessions)) {}

  [[nodiscard]] const std::shared_ptr<IdleSessions>& idle_sessions() const { return idle_sessions_; }

  /// One file's equal part. It grows as the others end.
  class Share {
   public:
    explicit Share(std::shared_ptr<DecodeBudget> budget) : budget_(std::move(budget)) { ++budget_->files_; }
    ~Share() { --budget_->files_; }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    [[nodiscard]] int files() const { return budget_->files_; }
    [[nodiscard]] std::size_t bytes() const { return budget_->bytes_ / files(); }
    [[nodiscard]] std::optional<int> fixed_sessions() const { return budget_->sessions_; }

   private:
    std::shared_ptr<DecodeBudget> budget_;
  };

 private:
  std::size_t bytes_;
  std::optional<int> sessions_;
  std::shared_ptr<IdleSessions> idle_sessions_;
  std::atomic<int> files_ = 0;
};

/// What decides whether a file gets one more session.
struct SessionLoad {
  int sessions = 1;
  int engines = 1;
  int files = 1;
  /// The file's share of the budget, and what a session and a frame take of it.
  std::size_t budget_bytes = 0;
  std::size_t session_bytes = 0;
  std::size_t frame_bytes = 0;
  std::int64_t group_frames = 0;
  /// The share of the recent time in which frames were waited for, and in which packets were.
  double starved = 0;
  double reading = 0;
  /// Until the end, at the recent rate.
  double seconds_left = 0;
};

/// What is left of the share for frames that are decoded ahead. The first session is not counted.
std::size_t bytes_for_frames(std::size_t budget_bytes, std::size_t session_bytes, int sessions);

bool another_session_pays(const SessionLoad& load);

}  // namespace camlane::media
