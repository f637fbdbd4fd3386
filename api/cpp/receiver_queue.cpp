#include "api/cpp/receiver_queue.hpp"

#include "api/cpp/images.hpp"

namespace camlane::library {

class ReceiverQueue::Lease {
 public:
  Lease(std::shared_ptr<ReceiverQueue> queue, QueuedFrame queued)
      : queue_(std::move(queue)), queued_(std::move(queued)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    queued_.frame = {};
    const std::lock_guard lock(queue_->mutex_);
    --queued_.share->frames_out;
    queued_.share->is_full = false;
    queue_->changed_.notify_all();
  }

 private:
  std::shared_ptr<ReceiverQueue> queue_;
  QueuedFrame queued_;
};

class ReceiverQueue::Input final : public pipeline::Consumer {
 public:
  Input(std::shared_ptr<ReceiverQueue> queue, std::shared_ptr<Share> share)
      : queue_(std::move(queue)), share_(std::move(share)) {}
  /// One that was made for a config that is refused gets no other end.
  ~Input() override { close(); }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  [[nodiscard]] pipeline::FrameRequirements requirements() const override {
    const ReceiveOptions& options = queue_->options_;
    return {.pixels = {static_cast<kernels::PixelFormat>(options.format)},
            .on_host = options.memory == Memory::host,
            .quota = options.depth};
  }

  bool wants(const pipeline::FrameInfo& /*info*/) override { return !queue_->abandoned_; }

  void deliver(std::span<const pipeline::Frame> frames) override {
    ReceiverQueue& queue = *queue_;
    std::unique_lock lock(queue.mutex_);
    const auto has_room = [&] { return share_->frames_out < queue.options_.depth; };
    share_->is_full = !has_room();
    if (!share_->live) queue.changed_.wait(lock, [&] { return has_room() || !queue.waits_; });
    if (queue.abandoned_) return;
    if (!has_room()) {
      ++queue.dropped_;
      const auto oldest = std::find_if(queue.frames_.begin(), queue.frames_.end(),
                                       [&](const QueuedFrame& queued) { return queued.share == share_; });
      if (!share_->live || oldest == queue.frames_.end()) return;
      queue.frames_.erase(oldest);
      --share_->frames_out;
    }
    ++share_->frames_out;
    queue.frames_.push_back({share_, frames[0]});
    queue.changed_.notify_all();
  }

  void feed_ended(bool /*failed*/) override { close(); }

 private:
  void close() {
    const std::lock_guard lock(queue_->mutex_);
    std::erase(queue_->open_, share_);
    queue_->changed_.notify_all();
  }

  std::shared_ptr<ReceiverQueue> queue_;
  std::shared_ptr<Share> share_;
};

std::shared_ptr<pipeline::Consumer> ReceiverQueue::add_feed(const std::string& name, bool live) {
  const auto share = std::make_shared<Share>(Share{name, live});
  auto input = std::make_shared<Input>(shared_from_this(), share);
  const std::lock_guard lock(mutex_);
  if (!abandoned_) open_.push_back(share);
  return input;
}

std::optional<Frame> ReceiverQueue::next(std::optional<pipeline::Nanos> timeout) {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] { return !frames_.empty() || open_.empty(); };
  if (timeout) {
    changed_.wait_for(lock, std::chrono::nanoseconds(*timeout), has_news);
  } else {
    changed_.wait(lock, has_news);
  }
  if (frames_.empty()) return {};
  QueuedFrame queued = std::move(frames_.front());
  frames_.pop_front();
  lock.unlock();
  const pipeline::FrameInfo info = queued.frame.info;
  const std::chrono::nanoseconds utc(info.utc());
  const bool on_gpu = options_.memory == Memory::gpu;
  Frame frame = {.camera = queued.share->name,
                 .number = info.number,
                 .captured = pipeline::time_point(info.captured),
                 .captured_utc = std::chrono::system_clock::time_point(utc),
                 .image = image_of(queued.frame.view, on_gpu),
                 .ready = on_gpu ? static_cast<CudaEvent>(queued.frame.ready->native()) : nullptr,
                 .lease = nullptr,
                 .boxes = boxes_of(queued.frame.detections),
                 .boxes_held = queued.frame.detections && queued.frame.detections->is_held,
                 .gpu = on_gpu ? gpu_ : 0};
  frame.lease = std::make_shared<Lease>(shared_from_this(), std::move(queued));
  return frame;
}

bool ReceiverQueue::ended() const {
  const std::lock_guard lock(mutex_);
  return frames_.empty() && open_.empty();
}

std::int64_t ReceiverQueue::dropped() const {
  const std::lock_guard lock(mutex_);
  return dropped_;
}

std::optional<FullCamera> ReceiverQueue::full_camera() const {
  const std::lock_guard lock(mutex_);
  std::optional<FullCamera> full;
  for (const std::shared_ptr<Share>& share : open_) {
    // One that waits matters more.
    if (!waits_ || !share->is_full || (full && share->live)) continue;
    const auto waiting = std::count_if(frames_.begin(), frames_.end(),
                                       [&](const QueuedFrame& queued) { return queued.share == share; });
    full = {share->name, share->live, static_cast<int>(waiting)};
  }
  return full;
}

void ReceiverQueue::stop_waiting() {
  const std::lock_guard lock(mutex_);
  waits_ = false;
  changed_.notify_all();
}

void ReceiverQueue::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  waits_ = false;
  frames_.clear();
  open_.clear();
  changed_.notify_all();
}

}  // namespace camlane::library
