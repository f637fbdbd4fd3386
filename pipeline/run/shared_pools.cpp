#include "pipeline/run/shared_pools.hpp"

#include <algorithm>

namespace camlane::pipeline {

SharedPool::Share::Share(SharedPool& pool, int quota, int in_flight)
    : pool_(pool), quota_(quota), in_flight_(in_flight) {
  pool_.join(quota_, in_flight_);
}

SharedPool::Share::~Share() { pool_.leave(quota_, in_flight_); }

int SharedPool::planned_size() const {
  // Enough to keep the copy engine busy.
  constexpr int kMostInFlight = 4;
  return quota_ + std::min(in_flight_, kMostInFlight);
}

FramePool SharedPool::make_buffer() const { return {device_, kind_.format, Memory::pinned, 1, kind_.use}; }

void SharedPool::join(int quota, int in_flight) {
  std::unique_lock lock(mutex_);
  quota_ += quota;
  in_flight_ += in_flight;
  try {
    while (std::ssize(entries_) < planned_size()) {
      // It takes milliseconds, which other cameras' frames must not wait for.
      lock.unlock();
      FramePool buffer = make_buffer();
      lock.lock();
      entries_.push_back({std::move(buffer)});
    }
  } catch (...) {
    if (lock) lock.unlock();
    leave(quota, in_flight);
    throw;
  }
}

void SharedPool::leave(int quota, int in_flight) {
  // Freed after the lock. A buffer that is in use lasts as long as its frame.
  std::vector<Entry> surplus;
  const std::lock_guard lock(mutex_);
  quota_ -= quota;
  in_flight_ -= in_flight;
  if (in_flight_ == 0) surplus.swap(entries_);
}

Frame SharedPool::acquire(bool may_grow, Nanos moment) {
  constexpr Nanos kLongestIdle = 3 * kSecond;
  Entry surplus;
  std::unique_lock lock(mutex_);
  if (std::ssize(entries_) > planned_size() && moment - entries_.back().last_used > kLongestIdle) {
    surplus = std::move(entries_.back());
    entries_.pop_back();
  }
  for (Entry& entry : entries_) {
    if (!entry.pool.has_free_buffer()) continue;
    entry.last_used = moment;
    return entry.pool.acquire();
  }
  if (!may_grow) return {};
  lock.unlock();
  FramePool buffer = make_buffer();
  Frame frame = buffer.acquire();
  lock.lock();
  entries_.push_back({std::move(buffer), moment});
  return frame;
}

std::size_t SharedPool::bytes_saved() const {
  const std::lock_guard lock(mutex_);
  return (quota_ + in_flight_ - planned_size()) * kernels::layout_bytes(kind_.format.image);
}

SharedPool& SharedPools::of(const SharedPool::Kind& kind, Device& device) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(pools_.begin(), pools_.end(), [&](const SharedPool& pool) { return pool.kind() == kind; });
  return found != pools_.end() ? *found : pools_.emplace_back(kind, device);
}

std::size_t SharedPools::bytes_saved() const {
  const std::lock_guard lock(mutex_);
  std::size_t bytes = 0;
  for (const SharedPool& pool : pools_) bytes += pool.bytes_saved();
  return bytes;
}

}  // namespace camlane::pipeline
