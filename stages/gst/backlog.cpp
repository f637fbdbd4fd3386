#include "stages/gst/backlog.hpp"

#include <deque>
#include <mutex>

namespace camlane::stages {

namespace {

class Waiting {
 public:
  explicit Waiting(Nanos longest) : longest_(longest) {}

  void enter() {
    const std::lock_guard lock(mutex_);
    since_.push_back(now());
  }

  /// Returns whether the packet is to be decoded.
  bool leave(bool is_key) {
    const std::lock_guard lock(mutex_);
    if (since_.empty()) return true;
    const Nanos since = since_.front();
    since_.pop_front();
    // Decoders are slow to start, and then catch up.
    constexpr int kWarmUpPackets = 8;
    if (++left_ <= kWarmUpPackets) warm_from_ = now();
    const bool late = now() - std::max(since, warm_from_) > longest_;
    skipping_ = late || (skipping_ && !is_key);
    return !skipping_;
  }

 private:
  Nanos longest_;
  std::mutex mutex_;
  std::deque<Nanos> since_;
  std::int64_t left_ = 0;
  Nanos warm_from_ = 0;
  bool skipping_ = false;
};

}  // namespace

Owned<GstElement> make_backlog(bool only_key_frames, std::shared_ptr<std::atomic<std::int64_t>> dropped) {
  Owned<GstElement> queue = make_element("queue");
  for (const char* limit : {"max-size-buffers", "max-size-time"}) set_if_present(queue.get(), limit, "0");
  set_if_present(queue.get(), "max-size-bytes", "64000000");
  // Skipping to a key frame costs many frames, so such a stream is given longer.
  const auto waiting = std::make_shared<Waiting>(only_key_frames ? kSecond / 5 : kSecond);
  add_probe(pad_of(queue.get(), "sink").get(), GST_PAD_PROBE_TYPE_BUFFER,
            [waiting](GstPad*, GstPadProbeInfo*) {
              waiting->enter();
              return GST_PAD_PROBE_OK;
            });
  add_probe(pad_of(queue.get(), "src").get(), GST_PAD_PROBE_TYPE_BUFFER,
            [waiting, dropped = std::move(dropped)](GstPad*, GstPadProbeInfo* info) {
              if (waiting->leave(GST_BUFFER_FLAG_IS_SET(info->data, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE))
                return GST_PAD_PROBE_OK;
              ++*dropped;
              return GST_PAD_PROBE_DROP;
            });
  return queue;
}

}  // namespace camlane::stages
