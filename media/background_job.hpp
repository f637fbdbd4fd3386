#pragma once

#include <functional>
#include <thread>

#include "media/common.hpp"
#include "pipeline/base/flag.hpp"

namespace camlane::media {

/// A thread whose library calls can block for good. It may outlive this, so its job must own all that it
/// uses.
class BackgroundJob {
 public:
  BackgroundJob(Nanos stop_timeout, std::function<void(const Flag& stop)> job);
  /// Raises `stop`, waits up to the timeout, and then leaves the thread to end by itself.
  ~BackgroundJob();
  BackgroundJob(const BackgroundJob&) = delete;
  BackgroundJob& operator=(const BackgroundJob&) = delete;

  [[nodiscard]] std::shared_ptr<const Flag> ended() const { return ended_; }
  /// In the whole process.
  static int running();

 private:
  Nanos stop_timeout_;
  std::shared_ptr<Flag> stop_ = std::make_shared<Flag>();
  std::shared_ptr<Flag> ended_ = std::make_shared<Flag>();
  std::thread thread_;
};

}  // namespace camlane::media
