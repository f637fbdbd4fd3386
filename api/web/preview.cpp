#include "api/web/preview.hpp"

namespace camlane::api {

std::vector<Tap> Preview::taps() const {
  return {{node_,
           {.pixels = kRgbaOrGray,
            .on_host = encoder_.wants_host_frames(),
            .max_side = max_side_,
            .quota = 1,
            .on_demand = true}}};
}

bool Preview::wants(const FrameInfo& /*info*/) {
  Step expected = Step::asked;
  return step_.compare_exchange_strong(expected, Step::under_way);
}

void Preview::deliver(std::span<const Frame> frames) {
  const std::lock_guard lock(mutex_);
  frame_ = frames[0];
  delivered_at_ = now();
  step_ = Step::delivered;
  changed_.notify_all();
}

void Preview::feed_ended(bool /*failed*/) {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

std::string Preview::jpeg() {
  const Nanos asked = now();
  // However many watch, this bounds how often a picture is encoded.
  const Nanos shared_for = max_side_ > 0 ? kSecond / 15 : kSecond / 5;
  std::unique_lock lock(mutex_);
  while (asked - encoded_at_ > shared_for) {
    if (step_ == Step::delivered) {
      const Frame frame = std::exchange(frame_, {});
      if (asked - delivered_at_ < kSecond) {
        step_ = Step::encoding;
        lock.unlock();
        std::string encoded;
        try {
          encoded = encoder_.encode(frame.view, max_side_ > 0 ? 80 : 92);
        } catch (const std::exception& error) {
          log::warn("preview: {}", error.what());
        }
        lock.lock();
        jpeg_ = std::move(encoded);
        encoded_at_ = now();
      }
      step_ = Step::idle;
      changed_.notify_all();
      continue;
    }
    if (step_ == Step::idle) step_ = Step::asked;
    if (ended_ || changed_.wait_until(lock, time_point(asked + 3 * kSecond / 2)) == std::cv_status::timeout)
      return "";
  }
  return jpeg_;
}

}  // namespace camlane::api
