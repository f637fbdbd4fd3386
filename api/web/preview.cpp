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
  if (step_ != Step::asked || now() - wanted_at_ < shared_for()) return false;
  wanted_at_ = now();
  step_ = Step::under_way;
  return true;
}

void Preview::deliver(std::span<const Frame> frames) {
  const std::lock_guard lock(mutex_);
  const bool is_polled = std::exchange(is_polled_, false);
  if (waiting_.empty() && !is_polled) {
    step_ = Step::idle;
    return;
  }
  frame_ = frames[0];
  step_ = Step::encoding;
  to_encode_.push(shared_from_this());
}

void Preview::feed_ended(bool /*failed*/) {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  if (step_ != Step::encoding) answer(nullptr, now());
}

void Preview::ask(Taker taker) {
  const std::lock_guard lock(mutex_);
  if (now() - encoded_at_ <= shared_for()) {
    taker(jpeg_);
  } else if (ended_) {
    taker(nullptr);
  } else {
    waiting_.push_back({now(), std::move(taker)});
    if (step_ == Step::idle) step_ = Step::asked;
  }
}

Preview::Latest Preview::poll() {
  const std::lock_guard lock(mutex_);
  is_polled_ = true;
  if (step_ == Step::idle) step_ = Step::asked;
  if (now() - encoded_at_ > kLongestWait) return {};
  return {jpeg_, encoded_at_};
}

void Preview::give_up_on_late() {
  const std::lock_guard lock(mutex_);
  if (step_ != Step::encoding) answer(nullptr, now() - kLongestWait);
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
  step_ = Step::idle;
  answer(jpeg_, encoded_at_);
}

void Preview::answer(const Jpeg& jpeg, Nanos asked_by) {
  for (; !waiting_.empty() && waiting_.front().since <= asked_by; waiting_.pop_front())
    waiting_.front().taker(jpeg);
}

}  // namespace camlane::api
