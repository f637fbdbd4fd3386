#pragma once

#include <deque>
#include <mutex>

#include "pipeline/frame.hpp"

namespace camlane::pipeline {

/// Pinned buffers that live cameras share. A camera has a frame in flight for a small part of the time, so
/// many cameras need only a few buffers for that. It grows where those do not suffice, so no camera waits for
/// another, and shrinks again. Any thread may use it.
class SharedPool {
 public:
  /// What a pool is for. A step's place in its plan is part of it, so that a frame needs one buffer of each.
  struct Kind {
    int step = 0;
    FrameFormat format;
    Event::Use use = Event::Use::order;
    bool operator==(const Kind&) const = default;
  };

  /// One camera's part, for as long as it lives.
  class Share {
   public:
    /// Allocates what the camera adds: its consumers' `quota`, and perhaps buffers for its frames in flight.
    Share(SharedPool& pool, int quota, int in_flight);
    ~Share();
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    /// With `may_grow` it never gives none, and throws if there is no memory.
    Frame acquire(bool may_grow, Nanos moment) { return pool_.acquire(may_grow, moment); }

   private:
    SharedPool& pool_;
    int quota_;
    int in_flight_;
  };

  SharedPool(const Kind& kind, Device& device) : kind_(kind), device_(device) {}

  [[nodiscard]] const Kind& kind() const { return kind_; }
  /// Beside a pool for each camera.
  [[nodiscard]] std::size_t bytes_saved() const;

 private:
  struct Entry {
    /// Of one buffer.
    FramePool pool;
    Nanos last_used = 0;
  };

  [[nodiscard]] int planned_size() const;
  [[nodiscard]] FramePool make_buffer() const;
  void join(int quota, int in_flight);
  void leave(int quota, int in_flight);
  Frame acquire(bool may_grow, Nanos moment);

  Kind kind_;
  Device& device_;
  mutable std::mutex mutex_;
  /// The first free one is taken, so the last is the one to give up.
  std::vector<Entry> entries_;
  int quota_ = 0;
  int in_flight_ = 0;
};

/// A run's shared pools. Any thread may use it.
class SharedPools {
 public:
  SharedPool& of(const SharedPool::Kind& kind, Device& device);
  [[nodiscard]] std::size_t bytes_saved() const;

 private:
  mutable std::mutex mutex_;
  std::deque<SharedPool> pools_;
};

}  // namespace camlane::pipeline
