#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "pipeline/base/clock.hpp"

namespace camlane::pipeline {

/// A first-in, first-out list of fixed capacity, which never allocates once made.
template <class T>
class Ring {
 public:
  explicit Ring(int capacity) : items_(capacity) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool full() const { return size_ == items_.size(); }
  [[nodiscard]] const T& front() const { return items_[head_]; }

  void push(T item) {
    items_[(head_ + size_) % items_.size()] = std::move(item);
    ++size_;
  }

  T pop() {
    T item = std::exchange(items_[head_], T{});
    head_ = (head_ + 1) % items_.size();
    --size_;
    return item;
  }

 private:
  std::vector<T> items_;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
};

/// A bounded queue between threads. Once closed it takes nothing more, and gives out what is left.
template <class T>
class Queue {
 public:
  explicit Queue(int capacity) : ring_(capacity) {}

  /// Waits for room. Returns false if the queue is closed.
  bool push(T item) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return closed_ || !ring_.full(); });
    return append(std::move(item), lock);
  }

  /// Whether `push` would return at once, within that time. For a queue that one thread fills.
  bool wait_for_room(Nanos time) {
    std::unique_lock lock(mutex_);
    return has_room_.wait_for(lock, std::chrono::nanoseconds(time), [&] { return closed_ || !ring_.full(); });
  }

  /// Never waits. Returns the item that this cost, if any: the oldest, or this one if the queue is closed.
  std::optional<T> push_over_oldest(T item) {
    std::optional<T> oldest;
    std::unique_lock lock(mutex_);
    if (closed_) return item;
    if (ring_.full()) oldest = ring_.pop();
    append(std::move(item), lock);
    return oldest;
  }

  /// Waits for an item. Gives none once the queue is closed and empty.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    has_item_.wait(lock, [&] { return closed_ || !ring_.empty(); });
    return take(lock);
  }

  /// The same, but it also gives none once `gives_up` is set. Whoever sets that calls `wake`.
  std::optional<T> pop_unless(const std::atomic<bool>& gives_up) {
    std::unique_lock lock(mutex_);
    has_item_.wait(lock, [&] { return gives_up || closed_ || !ring_.empty(); });
    return gives_up ? std::nullopt : take(lock);
  }

  void wake() {
    const std::lock_guard lock(mutex_);
    has_item_.notify_all();
  }

  std::optional<T> pop_within(Nanos time) {
    std::unique_lock lock(mutex_);
    if (time > 0)
      has_item_.wait_for(lock, std::chrono::nanoseconds(time), [&] { return closed_ || !ring_.empty(); });
    return take(lock);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    has_item_.notify_all();
    has_room_.notify_all();
  }

  /// Closed and empty.
  [[nodiscard]] bool finished() const {
    const std::lock_guard lock(mutex_);
    return closed_ && ring_.empty();
  }

 private:
  bool append(T item, std::unique_lock<std::mutex>& lock) {
    if (closed_) return false;
    ring_.push(std::move(item));
    lock.unlock();
    has_item_.notify_one();
    return true;
  }

  std::optional<T> take(std::unique_lock<std::mutex>& lock) {
    if (ring_.empty()) return {};
    T item = ring_.pop();
    lock.unlock();
    has_room_.notify_one();
    return item;
  }

  mutable std::mutex mutex_;
  std::condition_variable has_item_;
  std::condition_variable has_room_;
  Ring<T> ring_;
  bool closed_ = false;
};

}  // namespace camlane::pipeline
