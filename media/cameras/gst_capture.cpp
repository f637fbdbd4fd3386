#include "media/cameras/gst_capture.hpp"

#include "media/gst/bayer_frame.hpp"
#include "media/gst/video_format.hpp"
#include "media/nvmm/nvmm_import.hpp"
#include "media/packet.hpp"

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

void start_and_link(GstElement* pipeline, GstPad* from, const std::vector<Owned<GstElement>>& elements) {
  Pipe::append_to(pipeline, elements);
  for (auto element = elements.rbegin(); element != elements.rend(); ++element) {
    if (gst_element_sync_state_with_parent(element->get()) == FALSE)
      fail("GStreamer cannot start {}", factory_of(element->get()));
  }
  if (gst_pad_link(from, pad_of(elements[0].get(), "sink").get()) != GST_PAD_LINK_OK)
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
  if (const std::optional<double> stated = stated_fps_in(gst_sample_get_caps(sample))) return *stated;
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

bool is_raw_type(const std::string& type) { return type == "video/x-raw" || type == kBayerType; }

/// False for an element that could as well give system memory.
bool is_only_in_nvmm(const GstCaps* caps) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (gst_caps_features_contains(gst_caps_get_features(caps, i), "memory:NVMM") == FALSE) return false;
  }
  return true;
}

/// Any other format would lose colour on the way to NV12.
bool can_be_imported(const GstCaps* caps) {
  const Owned<GstCaps> nv12(gst_caps_from_string("video/x-raw(memory:NVMM),format=NV12"));
  return is_only_in_nvmm(caps) && gst_caps_can_intersect(caps, nv12.get()) == TRUE;
}

/// What takes raw frames to a format that the kernels read.
std::string conversion_for(const GstCaps* caps) {
  if (media_type_of(caps) == kBayerType) return "";
  if (can_be_imported(caps)) return kFromNvmm;
  return is_only_in_nvmm(caps) ? "nvvidconv ! videoconvert dither=none" : "videoconvert dither=none";
}

/// What takes a source's pad to its streams. An H.264 or H.265 depayloader holds each key frame back until
/// the next frame, unless it is asked for whole ones.
std::string unpacking_for(const GstCaps* caps) {
  if (media_type_of(caps) != "application/x-rtp") return "";
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "encoding-name");
  const std::string codec = lower(name != nullptr ? name : "");
  if (codec != "h264" && codec != "h265") return "";
  return fmt::format("rtp{0}depay ! capsfilter caps=video/x-{0},stream-format=byte-stream,alignment=au",
                     codec);
}

}  // namespace

/// What the streaming threads use. The pipeline's callbacks own it.
struct GstCapture::Shared : std::enable_shared_from_this<Shared> {
  Shared(std::shared_ptr<CameraStream> to, const Options& given) : stream(std::move(to)), options(given) {}

  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (const std::exception& error) {
      post_error(pipeline, error.what());
    }
  }

  void on_source_pad(GstPad* pad) {
    add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST | GST_PAD_PROBE_TYPE_SCHEDULING,
              [to = stream](GstPad*, GstPadProbeInfo*) {
                to->note_data();
                return GST_PAD_PROBE_OK;
              });
    const Owned<GstCaps> caps = caps_on(pad);
    const std::string type = media_type_of(caps.get());
    if (is_raw_type(type) || type == "image/jpeg") {
      on_stream(pad);
      return;
    }
    const std::string unpacking = unpacking_for(caps.get());
    std::vector<Owned<GstElement>> chain;
    if (!unpacking.empty()) chain.push_back(parse_chain(unpacking));
    chain.push_back(make_element("parsebin"));
    for_each_source_pad(chain.back().get(), [self = shared_from_this()](GstPad* parsed) {
      self->guarded([&] { self->on_stream(parsed); });
    });
    start_and_link(pipeline, pad, chain);
  }

  void on_stream(GstPad* pad) {
    const Owned<GstCaps> caps = caps_on(pad);
    const std::string type = media_type_of(caps.get());
    const bool is_video = type.starts_with("video/") || type.starts_with("image/");
    if (!is_video || has_video.exchange(true)) {
      // Where a camera's sound comes first, its demuxer would stop for having no pad linked.
      if (options.has_camera_times)
        add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
                  [](GstPad*, GstPadProbeInfo*) { return GST_PAD_PROBE_DROP; });
      return;
    }
    const bool is_raw = is_raw_type(type);
    const std::string text = is_raw ? conversion_for(caps.get()) : framing_for(caps.get());
    const std::shared_ptr<NvmmImport>& nvmm = stream->request().decode.nvmm;
    const bool imports = nvmm && nvmm->is_working() && can_be_imported(caps.get());
    stream->note_video(imports ? NvmmImport::tap_description() : text.substr(0, text.find(" ! capsfilter")));
    std::vector<Owned<GstElement>> chain;
    if (imports) chain.push_back(nvmm->make_tap(raw_frame_handler()));
    if (!text.empty()) chain.push_back(parse_chain(text));
    chain.push_back(make_sink(is_raw));
    start_and_link(pipeline, pad, chain);
  }

  FrameHandler raw_frame_handler() { return std::bind_front(&Shared::on_raw_frame, shared_from_this()); }

  Owned<GstElement> make_sink(bool is_raw) {
    const auto on_coded = [self = shared_from_this()](Owned<GstSample> sample) {
      return self->on_packet(sample.get());
    };
    Owned<GstElement> sink = is_raw ? make_frame_sink(raw_frame_handler()) : make_callback_sink(on_coded);
    add_probe(pad_of(sink.get(), "sink").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              [self = shared_from_this()](GstPad*, GstPadProbeInfo* info) {
                self->note_orientation(GST_EVENT(info->data));
                return GST_PAD_PROBE_OK;
              });
    return sink;
  }

  void note_orientation(GstEvent* event) {
    if (GST_EVENT_TYPE(event) != GST_EVENT_TAG) return;
    GstTagList* tags = nullptr;
    gchar* tag = nullptr;
    gst_event_parse_tag(event, &tags);
    if (gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &tag) == TRUE)
      orientation = orientation_of(take_text(tag));
  }

  /// GStreamer's own estimate, which smooths out the jitter, unless it cannot be true.
  Nanos capture_time(std::optional<Nanos> time) {
    const Nanos moment = now();
    if (!time) return moment;
    const Nanos estimate = static_cast<Nanos>(gst_element_get_base_time(pipeline)) + *time + clock_correction;
    // After a pause of this process, the frames that were waiting really are that old.
    const Nanos gap = moment - std::exchange(last_arrival, moment);
    longest_gap = moment - estimate < kSecond ? 0 : std::max(longest_gap, gap);
    if (estimate <= moment + kSecond / 4 && estimate >= moment - longest_gap - 10 * kSecond) return estimate;
    clock_correction += moment - estimate;
    return moment;
  }

  std::optional<Nanos> time_of(GstSample* sample) {
    const double fps = stated_fps_of(sample);
    stream->note_stated_fps(fps);
    const GstClockTime pts = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
    // Not the running time, since flvdemux moves its segment when the sound starts earlier.
    if (options.has_camera_times)
      return GST_CLOCK_TIME_IS_VALID(pts) ? std::optional(static_cast<Nanos>(pts)) : std::nullopt;
    const std::optional<Nanos> time = running_time(gst_sample_get_segment(sample), pts);
    if (stream->is_live()) return capture_time(time);
    const Nanos given = time.value_or(untimed);
    untimed = given + from_seconds(1 / (fps > 0 ? fps : kDefaultFps));
    return given;
  }

  bool on_raw_frame(Frame frame, Owned<GstSample> sample) {
    frame.format.orientation = orientation;
    if (options.untagged_matrix && kernels::is_yuv(frame.format.image.pixel) &&
        !coded_format_of(gst_sample_get_caps(sample.get())).color.matrix) {
      frame.format.image.color.matrix = *options.untagged_matrix;
      frame.view.format = frame.format.image;
    }
    const std::optional<Nanos> time = time_of(sample.get());
    sample.reset();
    return stream->add_raw(std::move(frame), time, options.has_camera_times);
  }

  bool on_packet(GstSample* sample) {
    return stream->add_coded({.data = gst_sample_get_buffer(sample),
                              .caps = gst_sample_get_caps(sample),
                              .time = time_of(sample),
                              .has_camera_time = options.has_camera_times,
                              .orientation = orientation,
                              .is_hidden = !stream->is_live() && is_outside_its_segment(sample)});
  }

  const std::shared_ptr<CameraStream> stream;
  const Options options;
  GstElement* pipeline = nullptr;
  std::atomic<bool> has_video = false;

  // Of the thread that the video comes on.
  kernels::Orientation orientation;
  Nanos clock_correction = 0;
  Nanos last_arrival = now();
  /// Between two frames, since the last one that came in time.
  Nanos longest_gap = 0;
  Nanos untimed = 0;
};

GstCapture::GstCapture(std::shared_ptr<CameraStream> stream, const AddSource& add_source,
                       const Options& options)
    : pipe_([stream](const std::optional<PipeError>& error) { stream->end(error); }) {
  const auto shared = std::make_shared<Shared>(std::move(stream), options);
  shared->pipeline = pipe_.get();
  for_each_source_pad(add_source(pipe_),
                      [shared](GstPad* pad) { shared->guarded([&] { shared->on_source_pad(pad); }); });
  pipe_.play(options.stop_timeout);
}

Nanos GstCapture::duration() const {
  gint64 length = 0;
  return gst_element_query_duration(pipe_.get(), GST_FORMAT_TIME, &length) == TRUE
             ? std::max<Nanos>(length, 0)
             : 0;
}

}  // namespace camlane::media
