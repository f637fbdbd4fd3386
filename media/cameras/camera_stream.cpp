#include "media/cameras/camera_stream.hpp"

#include "media/cameras/backlog.hpp"
#include "media/cameras/camera_packets.hpp"
#include "media/cameras/frame_rate.hpp"
#include "media/decode/decoder_choice.hpp"
#include "media/decode/fallback_decoder.hpp"
#include "media/decode/seeker.hpp"
#include "media/gst/video_format.hpp"
#include "pipeline/base/queue.hpp"

namespace camlane::media {
namespace {

Owned<GstCaps> caps_on(GstPad* pad) {
  GstCaps* current = gst_pad_get_current_caps(pad);
  return own(current != nullptr ? current : gst_pad_query_caps(pad, nullptr));
}

std::optional<Nanos> running_time(const GstSegment* segment, GstClockTime pts) {
  guint64 time = 0;
  const int sign = GST_CLOCK_TIME_IS_VALID(pts) && segment->format == GST_FORMAT_TIME
                       ? gst_segment_to_running_time_full(segment, GST_FORMAT_TIME, pts, &time)
                       : 0;
  return sign == 0 ? std::nullopt : std::optional(sign * static_cast<Nanos>(time));
}

void start_and_link(GstPad* from, const std::vector<GstElement*>& elements) {
  for (auto element = elements.rbegin(); element != elements.rend(); ++element) {
    if (gst_element_sync_state_with_parent(*element) == FALSE)
      fail("GStreamer cannot start {}", factory_of(*element));
  }
  if (gst_pad_link(from, pad_of(elements[0], "sink").get()) != GST_PAD_LINK_OK)
    fail("GStreamer cannot link the stream to its decoder");
}

/// The parser, and the form in which NVDEC and a recording both take a stream. Empty if any form will do.
std::string framing_for(const GstCaps* caps) {
  const std::string type = media_type_of(caps);
  if (type == "video/x-h264" || type == "video/x-h265")
    return fmt::format("{} ! capsfilter caps={},stream-format=byte-stream,alignment=au", parser_for(caps),
                       type);
  if (type == "video/x-av1" && this_platform().has("av1parse"))
    return "av1parse ! capsfilter caps=video/x-av1,stream-format=obu-stream,alignment=tu";
  return parser_for(caps);
}

double stated_fps_of(GstSample* sample) {
  if (const std::optional<double> stated =
          Packet::of(gst_sample_get_buffer(sample), gst_sample_get_caps(sample), 0).stated_fps())
    return *stated;
  const GstClockTime duration = GST_BUFFER_DURATION(gst_sample_get_buffer(sample));
  return GST_CLOCK_TIME_IS_VALID(duration) && duration > 0 ? 1 / to_seconds(static_cast<Nanos>(duration)) : 0;
}

/// As a demuxer marks what an edit list hides.
bool is_outside_its_segment(GstSample* sample) {
  const GstSegment* segment = gst_sample_get_segment(sample);
  const GstClockTime pts = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
  return segment->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID(pts) &&
         (pts + kRoundingSlack < segment->start ||
          (GST_CLOCK_TIME_IS_VALID(segment->stop) && pts >= segment->stop));
}

}  // namespace

/// What the streaming threads use. The pipeline's callbacks own it.
struct CameraStream::Shared : std::enable_shared_from_this<Shared> {
  explicit Shared(StreamRequest asked)
      : request(std::move(asked)),
        live(request.decode.live),
        seeker(request.start),
        rate(live),
        decoder(request.decode, std::bind_front(&Shared::on_decoded, this), deadline) {}

  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (const std::exception& error) {
      post_error(pipeline, error.what());
    }
  }

  template <class Change>
  void note(const Change& change) {
    const std::lock_guard lock(mutex);
    change(stream_info);
  }

  void on_source_pad(GstPad* pad) {
    add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST | GST_PAD_PROBE_TYPE_SCHEDULING,
              [self = shared_from_this()](GstPad*, GstPadProbeInfo*) {
                self->last_data = now();
                return GST_PAD_PROBE_OK;
              });
    const std::string type = media_type_of(caps_on(pad).get());
    if (type == "video/x-raw" || type == "video/x-bayer" || type == "image/jpeg") return on_stream(pad);
    GstElement* parser = Pipe::append_to(pipeline, chain_of(make_element("parsebin")));
    for_each_source_pad(parser, [self = shared_from_this()](GstPad* stream) {
      self->guarded([&] { self->on_stream(stream); });
    });
    start_and_link(pad, {parser});
  }

  void on_stream(GstPad* pad) {
    const Owned<GstCaps> caps = caps_on(pad);
    const std::string type = media_type_of(caps.get());
    bool is_first_video = type.starts_with("video/") || type.starts_with("image/");
    note(
        [&](StreamInfo& known) { is_first_video = is_first_video && !std::exchange(known.has_video, true); });
    if (!is_first_video) return;
    const bool is_bayer = type == "video/x-bayer";
    const bool is_raw = is_bayer || type == "video/x-raw";
    const bool is_in_nvmm =
        gst_caps_features_contains(gst_caps_get_features(caps.get(), 0), "memory:NVMM") == TRUE &&
        gst_caps_is_fixed(caps.get()) == TRUE;
    const std::string text = !is_raw      ? framing_for(caps.get())
                             : is_bayer   ? ""
                             : is_in_nvmm ? "nvvidconv ! videoconvert dither=none"
                                          : "videoconvert dither=none";
    note([&](StreamInfo& known) { known.chain = text.substr(0, text.find(" ! capsfilter")); });
    std::vector<Owned<GstElement>> chain;
    if (!text.empty()) chain.push_back(parse_chain(text));
    if (!is_raw && live) {
      chain.push_back(make_backlog(type == "image/jpeg", undecoded));
      add_probe(pad_of(chain.back().get(), "sink").get(),
                GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                [self = shared_from_this()](GstPad* at, GstPadProbeInfo* info) {
                  return self->before_backlog(at, info);
                });
    }
    chain.push_back(make_sink(is_raw));
    std::vector<GstElement*> added;
    added.reserve(chain.size());
    for (const Owned<GstElement>& element : chain) added.push_back(element.get());
    Pipe::append_to(pipeline, chain);
    start_and_link(pad, added);
  }

  Owned<GstElement> make_sink(bool is_raw) {
    const auto on_sample = [self = shared_from_this(), is_raw](Owned<GstSample> sample) {
      if (is_raw) {
        self->on_raw_frame(std::move(sample));
      } else {
        self->on_packet(sample.get());
      }
      return !self->deadline.has_started();
    };
    Owned<GstElement> sink = is_raw ? make_frame_sink(on_sample) : make_callback_sink(on_sample);
    add_probe(pad_of(sink.get(), "sink").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              [self = shared_from_this()](GstPad*, GstPadProbeInfo* info) {
                self->guarded([&] { self->on_last_event(GST_EVENT(info->data)); });
                return GST_PAD_PROBE_OK;
              });
    return sink;
  }

  void on_last_event(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) decoder.drain();
    if (GST_EVENT_TYPE(event) != GST_EVENT_TAG) return;
    GstTagList* tags = nullptr;
    gchar* tag = nullptr;
    gst_event_parse_tag(event, &tags);
    if (gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &tag) == TRUE)
      orientation = orientation_of(take_text(tag));
  }

  /// A recording gets every packet, also those that the decoder has no time for.
  GstPadProbeReturn before_backlog(GstPad* pad, GstPadProbeInfo* info) {
    if (GST_IS_EVENT(info->data)) {
      if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT)
        gst_event_copy_segment(GST_EVENT(info->data), &arriving_segment);
      return GST_PAD_PROBE_OK;
    }
    last_data = now();
    auto* buffer = GST_BUFFER(info->data);
    has_had_key_frame |= GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
    // Joined in mid-stream, a decoder would give smeared pictures until then. A few cameras never mark one.
    const bool passes_over = !has_had_key_frame && now() - opened < 12 * kSecond;
    note([&](StreamInfo& known) { known.awaits_key_frame = passes_over; });
    if (passes_over) return GST_PAD_PROBE_DROP;
    if (!request.on_packet) return GST_PAD_PROBE_OK;
    guarded([&] {
      const Nanos time = capture_time(running_time(&arriving_segment, GST_BUFFER_PTS(buffer)));
      request.on_packet(recorded_packets.make(buffer, caps_on(pad).get(), time, {}));
    });
    return GST_PAD_PROBE_OK;
  }

  /// GStreamer's own estimate, which smooths out the network's jitter, unless it cannot be true.
  Nanos capture_time(std::optional<Nanos> time) {
    const Nanos moment = now();
    if (!time) return moment;
    const Nanos estimate = static_cast<Nanos>(gst_element_get_base_time(pipeline)) + *time + clock_correction;
    if (estimate <= moment + kSecond / 4 && estimate >= moment - request.latency - 10 * kSecond)
      return estimate;
    clock_correction += moment - estimate;
    return moment;
  }

  Nanos time_of(GstSample* sample) {
    const std::optional<Nanos> time =
        running_time(gst_sample_get_segment(sample), GST_BUFFER_PTS(gst_sample_get_buffer(sample)));
    last_data = now();
    stated_fps = stated_fps_of(sample);
    if (live) return capture_time(time);
    const Nanos given = time.value_or(untimed);
    untimed = given + from_seconds(1 / (stated_fps > 0 ? stated_fps.load() : kDefaultFps));
    return given;
  }

  void on_raw_frame(Owned<GstSample> sample) {
    Decoded decoded;
    decoded.frame = map_frame(sample.get());
    decoded.time = time_of(sample.get());
    decoded.frame.format.orientation = orientation;
    sample.reset();
    deliver(std::move(decoded));
  }

  void on_packet(GstSample* sample) {
    Packet packet = packets.make(gst_sample_get_buffer(sample), gst_sample_get_caps(sample), time_of(sample),
                                 orientation);
    if (!live && is_outside_its_segment(sample)) packet.info.shows = Shows::hidden_frame;
    const bool was_seeking = !seeker.has_arrived();
    const std::vector<Packet> due = seeker.add(std::move(packet));
    if (was_seeking) {
      note([&](StreamInfo& known) {
        known.origin = seeker.origin();
        known.skipped = seeker.skipped();
      });
    }
    decoder_fed = now();
    for (const Packet& next : due) decoder.decode(next);
  }

  void on_decoded(Decoded decoded) {
    if (decoded.frame && decoded.packet.shows != Shows::hidden_frame) deliver(std::move(decoded));
  }

  void deliver(Decoded decoded) {
    decoded.arrived = now();
    // A live source's wait for the camera is not work.
    const Nanos began = !live             ? resumed
                        : decoded.decoder ? std::max<Nanos>(decoder_fed, resumed)
                                          : decoded.arrived;
    decoded.work = began > 0 ? decoded.arrived - began : 0;
    decoded.time = rate.add_frame(decoded.time, stated_fps);
    decoded.fps = rate.fps();
    bool is_before_start = false;
    note([&](StreamInfo& known) {
      if (!known.origin) known.origin = decoded.time;
      is_before_start = request.start > 0 && decoded.time - *known.origin < request.start - kRoundingSlack;
      if (is_before_start) ++known.skipped;
    });
    decoded.undecoded = undecoded->exchange(0);
    if (!is_before_start) frames.push(std::move(decoded));
    resumed = now();
  }

  StreamRequest request;
  const bool live;
  GstElement* pipeline = nullptr;
  StopDeadline deadline;
  Queue<Decoded> frames{2};
  std::mutex mutex;
  StreamInfo stream_info;
  std::shared_ptr<std::atomic<std::int64_t>> undecoded = std::make_shared<std::atomic<std::int64_t>>(0);
  std::atomic<Nanos> last_data = 0;
  std::atomic<Nanos> decoder_fed = 0;
  std::atomic<Nanos> clock_correction = 0;
  std::atomic<double> stated_fps = 0;

  // Of the thread before the backlog.
  const Nanos opened = now();
  GstSegment arriving_segment = {};
  bool has_had_key_frame = false;
  CameraPackets recorded_packets;

  // Of the thread after it.
  kernels::Orientation orientation;
  Nanos untimed = 0;
  CameraPackets packets;
  Seeker seeker;

  // Of the thread that frames come on.
  FrameRate rate;
  Nanos resumed = 0;

  /// Last, so that it ends before what it calls.
  FallbackDecoder decoder;
};

CameraStream::CameraStream(const StreamRequest& request)
    : shared_(std::make_shared<Shared>(request)), pipe_([shared = shared_] { shared->frames.close(); }) {
  shared_->pipeline = pipe_.get();
  // What it refers to may be gone before the streaming threads are.
  shared_->request.add_source = nullptr;
  pipe_.set_stop_timeout(request.stop_timeout);
  for_each_source_pad(request.add_source(pipe_), [shared = shared_](GstPad* pad) {
    shared->guarded([&] { shared->on_source_pad(pad); });
  });
  pipe_.play();
}

CameraStream::~CameraStream() {
  shared_->deadline.start();
  shared_->frames.close();
}

std::optional<Decoded> CameraStream::next(Nanos timeout) { return shared_->frames.pop_within(timeout); }

bool CameraStream::is_over() const { return shared_->frames.finished(); }

StreamInfo CameraStream::stream_info() const {
  const std::lock_guard lock(shared_->mutex);
  StreamInfo stream_info = shared_->stream_info;
  stream_info.last_data = shared_->last_data;
  return stream_info;
}

}  // namespace camlane::media
