#pragma once

#include <condition_variable>
#include <deque>

#include "camlane/camlane.hpp"
#include "pipeline/consumer.hpp"

namespace camlane::library {

/// A receiver's queue, between the lanes and the application.
class ReceiverQueue : public std::enable_shared_from_this<ReceiverQueue> {
 public:
  ReceiverQueue(ReceiveOptions options, int gpu) : options_(std::move(options)), gpu_(gpu) {}

  /// The consumer to attach to one feed. The receiver ends once each of these has ended or is gone.
  std::shared_ptr<pipeline::Consumer> add_feed(const std::string& name, bool live);

  std::optional<Frame> next(std::optional<pipeline::Nanos> timeout);
  [[nodiscard]] bool ended() const;
  [[nodiscard]] std::int64_t dropped() const;
  [[nodiscard]] std::optional<FullCamera> full_camera() const;
  /// From now on a file does not wait for room.
  void stop_waiting();
  /// Nobody will read it any more.
  void abandon();

 private:
  /// One feed's share of the queue, under its mutex.
  struct Share {
    std::string name;
    bool live = false;
    /// Waiting, or with the application.
    int frames_out = 0;
    /// Whether the latest frame found no room, and none has been made since.
    bool is_full = false;
  };
  struct QueuedFrame {
    std::shared_ptr<Share> share;
    pipeline::Frame frame;
  };
  class Input;
  class Lease;

  ReceiveOptions options_;
  int gpu_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  /// Of the feeds that have not ended.
  std::vector<std::shared_ptr<Share>> open_;
  std::deque<QueuedFrame> frames_;
  std::int64_t dropped_ = 0;
  bool waits_ = true;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace camlane::library
