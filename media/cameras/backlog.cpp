#include "media/cameras/backlog.hpp"

namespace camlane::media {

bool Backlog::push(WaitingPacket waiting) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return closed_ || (packets_.size() < most_packets_ && bytes_ < kMostFrameBytes); });
  if (closed_) return false;
  bytes_ += waiting.packet.bytes();
  packets_.push_back(std::move(waiting));
  lock.unlock();
  changed_.notify_all();
  return true;
}

std::optional<WaitingPacket> Backlog::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || !packets_.empty(); });
  if (packets_.empty()) return {};
  WaitingPacket waiting = std::move(packets_.front());
  packets_.pop_front();
  bytes_ -= waiting.packet.bytes();
  lock.unlock();
  changed_.notify_all();
  return waiting;
}

void Backlog::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace camlane::media
