#include "api/web/preview.hpp"

namespace camlane::api {

FrameRequirements Preview::requirements() const {
  return {.pixels = kRgbaOrGray,
          .on_host = encoder_.wants_host_frames(),
          .max_side = max_side_,
          .quota = 1,
          .on_demand = true};
}

bool Preview::wants(const FrameInfo& /*info*/) {
  if (phase_ != Phase::asked || now() - wanted_at_ < shared_for()) return false;
  wanted_at_ = now();
  phase_ = Phase::under_way;
  return true;
}

void Preview::deliver(std::span<const Frame> frames) {
  const std::lock_guard lock(mutex_);
  const bool is_polled = std::exchange(is_polled_, false);
  if (waiting_.empty() && !is_polled) {
    phase_ = Phase::idle;
    return;
  }
  frame_ = frames[0];
  phase_ = Phase::encoding;
  to_encode_.push(shared_from_this());
}

void Preview::feed_ended(bool /*failed*/) {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  if (phase_ != Phase::encoding) answer(nullptr, now());
}

void Preview::ask(JpegListener listener) {
  const std::lock_guard lock(mutex_);
  if (now() - encoded_at_ <= shared_for()) {
    listener(jpeg_);
  } else if (ended_) {
    listener(nullptr);
  } else {
    waiting_.push_back({now(), std::move(listener)});
    if (phase_ == Phase::idle) phase_ = Phase::asked;
  }
}

Preview::Latest Preview::poll() {
  const std::lock_guard lock(mutex_);
  is_polled_ = true;
  if (phase_ == Phase::idle) phase_ = Phase::asked;
  if (now() - encoded_at_ > kLongestWait) return {};
  return {jpeg_, encoded_at_};
}

void Preview::give_up_on_late() {
  const std::lock_guard lock(mutex_);
  if (phase_ != Phase::encoding) answer(nullptr, now() - kLongestWait);
}

void Preview::encode() {
  std::unique_lock lock(mutex_);
  Frame frame = std::exchange(frame_, {});
  lock.unlock();
  Jpeg encoded;
  try {
    encoded = std::make_shared<const std::string>(encoder_.encode(frame.view, max_side_ > 0 ? 80 : 92));
  } catch (const std::exception& error) {
    log::warn("preview: {}", error.what());
  }
  // Its quota is one frame, so this one goes back before the next can be asked for.
  frame = {};
  lock.lock();
  jpeg_ = std::move(encoded);
  encoded_at_ = now();
  phase_ = Phase::idle;
  answer(jpeg_, encoded_at_);
}

void Preview::answer(const Jpeg& jpeg, Nanos asked_by) {
  for (; !waiting_.empty() && waiting_.front().since <= asked_by; waiting_.pop_front())
    waiting_.front().listener(jpeg);
}

}  // namespace camlane::api
