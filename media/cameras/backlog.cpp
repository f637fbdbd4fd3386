#include "media/cameras/backlog.hpp"

namespace camlane::media {
namespace {

// A packet carries its own time of entry, so it does not matter which others are dropped or flushed on the
// way.
GQuark entry_time_key() { return g_quark_from_static_string("camlane-entered-backlog"); }

void note_entry(GstBuffer* packet) {
  static_assert(sizeof(gpointer) >= sizeof(Nanos));
  gst_mini_object_set_qdata(GST_MINI_OBJECT(packet), entry_time_key(), GSIZE_TO_POINTER(now()), nullptr);
}

Nanos entry_time_of(GstBuffer* packet) {
  return static_cast<Nanos>(
      GPOINTER_TO_SIZE(gst_mini_object_get_qdata(GST_MINI_OBJECT(packet), entry_time_key())));
}

/// Decides which packets are decoded. Only the queue's own thread uses it.
class LoadShedder {
 public:
  explicit LoadShedder(Nanos longest_wait) : longest_wait_(longest_wait) {}

  bool admits(Nanos entered, bool is_key) {
    // Decoders are slow to start, and then catch up.
    constexpr int kWarmUpPackets = 8;
    ++packets_;
    if (packets_ <= kWarmUpPackets) warm_from_ = now();
    const bool late = now() - std::max(entered, warm_from_) > longest_wait_;
    skipping_ = late || (skipping_ && !is_key);
    return !skipping_;
  }

 private:
  Nanos longest_wait_;
  std::int64_t packets_ = 0;
  Nanos warm_from_ = 0;
  bool skipping_ = false;
};

}  // namespace

Owned<GstElement> make_backlog(bool only_key_frames, std::shared_ptr<std::atomic<std::int64_t>> dropped) {
  Owned<GstElement> queue = make_element("queue");
  for (const char* limit : {"max-size-buffers", "max-size-time"}) set_if_present(queue.get(), limit, "0");
  set_if_present(queue.get(), "max-size-bytes", "64000000");
  add_probe(pad_of(queue.get(), "sink").get(), GST_PAD_PROBE_TYPE_BUFFER, [](GstPad*, GstPadProbeInfo* info) {
    note_entry(GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
  });
  // Skipping to a key frame costs many frames, so such a stream is given longer.
  const auto shedder = std::make_shared<LoadShedder>(only_key_frames ? kSecond / 5 : kSecond);
  add_probe(pad_of(queue.get(), "src").get(), GST_PAD_PROBE_TYPE_BUFFER,
            [shedder, dropped = std::move(dropped)](GstPad*, GstPadProbeInfo* info) {
              GstBuffer* packet = GST_PAD_PROBE_INFO_BUFFER(info);
              const bool is_key = GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
              if (shedder->admits(entry_time_of(packet), is_key)) return GST_PAD_PROBE_OK;
              ++*dropped;
              return GST_PAD_PROBE_DROP;
            });
  return queue;
}

}  // namespace camlane::media
