#include "api/cpp/mailbox.hpp"

#include "api/cpp/images.hpp"

namespace camlane::library {

class Mailbox::Lease {
 public:
  Lease(std::shared_ptr<Mailbox> mailbox, Letter letter)
      : mailbox_(std::move(mailbox)), letter_(std::move(letter)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    letter_.frame = {};
    const std::lock_guard lock(mailbox_->mutex_);
    --letter_.slot->frames_out_;
    mailbox_->changed_.notify_all();
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
  Letter letter_;
};

std::vector<pipeline::Tap> Mailbox::Slot::taps() const {
  const ReceiveOptions& options = mailbox_.options_;
  return {{node_,
           {.pixels = {static_cast<kernels::PixelFormat>(options.format)},
            .on_host = options.memory == Memory::host,
            .quota = options.depth}}};
}

void Mailbox::Slot::deliver(std::span<const pipeline::Frame> frames) {
  std::unique_lock lock(mailbox_.mutex_);
  const auto has_room = [&] { return frames_out_ < mailbox_.options_.depth; };
  if (!live_) mailbox_.changed_.wait(lock, [&] { return has_room() || !mailbox_.waits_; });
  if (mailbox_.abandoned_) return;
  if (!has_room()) {
    ++mailbox_.dropped_;
    const auto oldest = std::find_if(mailbox_.letters_.begin(), mailbox_.letters_.end(),
                                     [&](const Letter& letter) { return letter.slot == this; });
    if (!live_ || oldest == mailbox_.letters_.end()) return;
    mailbox_.letters_.erase(oldest);
    --frames_out_;
  }
  ++frames_out_;
  mailbox_.letters_.push_back({this, frames[0]});
  mailbox_.changed_.notify_all();
}

void Mailbox::Slot::feed_ended(bool /*failed*/) {
  const std::lock_guard lock(mailbox_.mutex_);
  ++mailbox_.feeds_ended_;
  mailbox_.changed_.notify_all();
}

pipeline::Consumer& Mailbox::add_feed(const std::string& name, int node, bool live) {
  return slots_.emplace_back(*this, name, node, live);
}

std::optional<Frame> Mailbox::next(std::optional<std::chrono::milliseconds> timeout) {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] { return !letters_.empty() || feeds_ended_ >= slots_.size(); };
  if (timeout)
    changed_.wait_for(lock, std::min<std::chrono::milliseconds>(*timeout, std::chrono::hours(24 * 365)),
                      has_news);
  if (!timeout) changed_.wait(lock, has_news);
  if (letters_.empty()) return {};
  Letter letter = std::move(letters_.front());
  letters_.pop_front();
  lock.unlock();
  const pipeline::FrameInfo info = letter.frame.info;
  const std::chrono::nanoseconds utc(
      info.recorded_utc != 0 ? info.recorded_utc : pipeline::utc_now() - (pipeline::now() - info.captured));
  const bool on_gpu = options_.memory == Memory::gpu;
  Frame frame = {letter.slot->name_,
                 info.number,
                 pipeline::time_point(info.captured),
                 std::chrono::system_clock::time_point(utc),
                 image_of(letter.frame.view, on_gpu),
                 on_gpu ? static_cast<CudaEvent>(letter.frame.ready->native()) : nullptr,
                 nullptr};
  frame.lease = std::make_shared<Lease>(shared_from_this(), std::move(letter));
  return frame;
}

bool Mailbox::ended() const {
  const std::lock_guard lock(mutex_);
  return letters_.empty() && feeds_ended_ >= slots_.size();
}

std::int64_t Mailbox::dropped() const {
  const std::lock_guard lock(mutex_);
  return dropped_;
}

void Mailbox::stop_waiting() {
  const std::lock_guard lock(mutex_);
  waits_ = false;
  changed_.notify_all();
}

void Mailbox::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  waits_ = false;
  letters_.clear();
  feeds_ended_ = slots_.size();
  changed_.notify_all();
}

}  // namespace camlane::library
