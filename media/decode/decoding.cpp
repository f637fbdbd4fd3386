#include "media/decode/decoding.hpp"

#include "media/decode/backlog.hpp"
#include "media/decode/decoder_choice.hpp"
#include "media/gst/cuda_memory.hpp"
#include "media/gst/debug_log.hpp"
#include "media/gst/parameter_sets.hpp"
#include "pipeline/base/queue.hpp"

namespace camlane::media {
namespace {

/// Containers round their times.
constexpr Nanos kRoundingSlack = kMillisecond / 2;

Owned<GstCaps> caps_on(GstPad* pad) {
  GstCaps* current = gst_pad_get_current_caps(pad);
  return own(current != nullptr ? current : gst_pad_query_caps(pad, nullptr));
}

std::string type_on(const GstCaps* caps) {
  return gst_caps_get_size(caps) > 0 ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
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

}  // namespace

/// What the streaming threads use. The pipeline's callbacks own it.
struct Decoding::Shared : std::enable_shared_from_this<Shared> {
  explicit Shared(DecodeRequest asked) : request(std::move(asked)) {}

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

  void note_damage(const std::string& what) {
    note([&](StreamInfo& known) { known.damage = known.damage.empty() ? what : known.damage; });
  }

  void on_source_pad(GstPad* pad) {
    add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST | GST_PAD_PROBE_TYPE_SCHEDULING,
              [self = shared_from_this()](GstPad*, GstPadProbeInfo*) {
                self->last_data = now();
                return GST_PAD_PROBE_OK;
              });
    const std::string type = type_on(caps_on(pad).get());
    if (type == "video/x-raw" || type == "image/jpeg") return on_stream(pad);
    GstElement* parser = Pipe::append_to(pipeline, chain_of(make_element("parsebin")));
    for_each_source_pad(parser, [self = shared_from_this()](GstPad* stream) {
      self->guarded([&] { self->on_stream(stream); });
    });
    start_and_link(pad, {parser});
  }

  void on_stream(GstPad* pad) {
    const Owned<GstCaps> caps = caps_on(pad);
    const std::string type = type_on(caps.get());
    bool first_video = false;
    note([&](StreamInfo& known) {
      first_video =
          (type.starts_with("video/") || type.starts_with("image/")) && !std::exchange(known.has_video, true);
      if (!first_video) known.other_streams.push_back(type);
    });
    if (!first_video) return;
    std::vector<Owned<GstElement>> chain;
    std::vector<std::string> shown;
    const auto add = [&](const std::string& text) {
      chain.push_back(parse_chain(text));
      shown.push_back(text);
    };
    bool stays_on_gpu = false;
    if (type != "video/x-raw") {
      const DecoderChoice choice = choose_decoder(caps.get(), request);
      note([&](StreamInfo& known) {
        known.decoder = choice.chain.element;
        known.is_hardware = choice.chain.is_hardware;
        known.hardware_refusal = choice.hardware_refusal;
      });
      is_nvcodec = choice.chain.is_hardware && this_platform().board.empty();
      stays_on_gpu =
          is_nvcodec && request.gpu && share_cuda_context(pipeline, *request.gpu) && request.may_stay_on_gpu;
      const std::string parser = parser_for(caps.get());
      if (!parser.empty()) add(parser);
      if (request.live) chain.push_back(make_backlog(type == "image/jpeg", undecoded));
      GstElement* backlog = request.live ? chain.back().get() : nullptr;
      add(choice.chain.text);
      // One bad frame must not end the stream.
      for (GstElement* element : elements_in(chain.back().get())) set_if_present(element, "max-errors", "-1");
      add_probe(pad_of(request.live ? backlog : chain.back().get(), "sink").get(),
                GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                [self = shared_from_this()](GstPad* at, GstPadProbeInfo* info) {
                  return self->before_decoder(at, info);
                });
    } else if (gst_caps_features_contains(gst_caps_get_features(caps.get(), 0), "memory:NVMM") == TRUE &&
               gst_caps_is_fixed(caps.get()) == TRUE) {
      add("nvvidconv");
    }
    if (!stays_on_gpu) add("videoconvert dither=none");
    chain.push_back(make_sink(stays_on_gpu ? kCudaCaps : readable_caps()));
    shown.emplace_back(stays_on_gpu ? "appsink (GPU memory)" : "appsink");
    note([&](StreamInfo& known) { known.chain = join(shown, " ! "); });
    std::vector<GstElement*> added;
    added.reserve(chain.size());
    for (const Owned<GstElement>& element : chain) added.push_back(element.get());
    Pipe::append_to(pipeline, chain);
    start_and_link(pad, added);
  }

  Owned<GstElement> make_sink(const std::string& caps) {
    Owned<GstElement> sink = make_callback_sink(
        [self = shared_from_this()](Owned<GstSample> sample) { return self->on_sample(std::move(sample)); });
    set_if_present(sink.get(), "caps", caps);
    add_probe(
        pad_of(sink.get(), "sink").get(),
        GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
        [self = shared_from_this()](GstPad*, GstPadProbeInfo* info) { return self->before_sink(info); });
    return sink;
  }

  GstPadProbeReturn before_sink(GstPadProbeInfo* info) {
    if (GST_IS_QUERY(info->data)) {
      if (GST_QUERY_TYPE(info->data) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
      // Taking any stride spares the decoder a copy.
      gst_query_add_allocation_meta(GST_QUERY(info->data), GST_VIDEO_META_API_TYPE, nullptr);
      return GST_PAD_PROBE_HANDLED;
    }
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_TAG) return GST_PAD_PROBE_OK;
    GstTagList* tags = nullptr;
    gchar* tag = nullptr;
    gst_event_parse_tag(GST_EVENT(info->data), &tags);
    if (gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &tag) == TRUE)
      orientation = orientation_of(take_text(tag));
    return GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn before_decoder(GstPad* pad, GstPadProbeInfo* info) {
    if (GST_IS_EVENT(info->data)) {
      auto* event = GST_EVENT(info->data);
      if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) gst_event_copy_segment(event, &coded_segment);
      if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event, &caps);
      // nvcodec starts afresh at new caps, and would lose the frames that it holds. A still frame drains it.
      if (is_nvcodec && coded_caps && gst_caps_is_equal(coded_caps.get(), caps) == FALSE &&
          gst_pad_send_event(pad, gst_video_event_new_still_frame(TRUE)) == FALSE)
        log::debug("the decoder was not drained before new caps");
      const std::lock_guard lock(mutex);
      coded_caps.reset(gst_caps_ref(caps));
      has_new_caps = true;
      if (!concealed) concealed = count_concealed_errors();
      return GST_PAD_PROBE_OK;
    }
    if (releasing_group) return GST_PAD_PROBE_OK;
    last_data = decoder_fed = now();
    auto* packet = GST_BUFFER(info->data);
    if (GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE) {
      const std::lock_guard lock(mutex);
      ++stream_info.key_frames_fed;
      if (std::exchange(has_new_caps, false)) color_tags = read_color_tags(coded_caps.get(), packet);
      awaits_key_frame = false;
    }
    // Joined in mid-stream, a decoder would give smeared pictures until then. A few cameras never mark one.
    const bool passes_over = request.live && awaits_key_frame && now() - opened < 12 * kSecond;
    note([&](StreamInfo& known) { known.awaits_key_frame = passes_over; });
    if (passes_over) return GST_PAD_PROBE_DROP;
    const std::optional<Nanos> time = running_time(&coded_segment, GST_BUFFER_PTS(packet));
    if (request.on_packet) {
      ++packets;
      guarded([&] {
        const bool is_key = GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE;
        request.on_packet(Packet::of(
            is_key ? parameter_sets.complete(packet, coded_caps.get()).get() : packet, coded_caps.get(),
            request.live ? capture_time(time)
                         : time.value_or(from_seconds(static_cast<double>(packets - 1) / coded_fps()))));
      });
    }
    return request.start > 0 && !start_reached ? skip_to_start(pad, packet, time) : GST_PAD_PROBE_OK;
  }

  [[nodiscard]] double coded_fps() const {
    int numerator = 0;
    int denominator = 1;
    gst_structure_get_fraction(gst_caps_get_structure(coded_caps.get(), 0), "framerate", &numerator,
                               &denominator);
    return numerator > 0 ? 1.0 * numerator / denominator : kDefaultFps;
  }

  /// Holds back each group of pictures until it is clear whether the start lies in it. Unlike a seek, this
  /// works in every container and keeps the frames' numbers exact.
  GstPadProbeReturn skip_to_start(GstPad* pad, GstBuffer* packet, std::optional<Nanos> time) {
    if (time && *time >= 0 && !coded_origin) coded_origin = time;
    if (time && (!coded_origin || *time - *coded_origin < request.start - kRoundingSlack)) {
      if (GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE && coded_origin) {
        // Frames shown before this key frame, even those stored after it, never reach `on_sample`'s count.
        note([&](StreamInfo& known) {
          known.origin = coded_origin;
          known.skipped = passed;
        });
        counted_from = *time;
        group.clear();
      }
      if (coded_origin && *time >= *coded_origin) ++passed;
      if (coded_origin && *time >= *coded_origin && *time < counted_from)
        note([](StreamInfo& known) { ++known.skipped; });
      group.emplace_back(gst_buffer_ref(packet));
      return GST_PAD_PROBE_DROP;
    }
    start_reached = releasing_group = true;
    for (Owned<GstBuffer>& held : std::exchange(group, {})) {
      if (gst_pad_chain(pad, held.release()) != GST_FLOW_OK) break;
    }
    releasing_group = false;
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

  bool on_sample(Owned<GstSample> sample) {
    Decoded frame;
    frame.arrived = last_data = now();
    // A live source's wait for the camera is not work.
    const Nanos began = !request.live     ? resumed.load()
                        : decoder_fed > 0 ? std::max<Nanos>(decoder_fed, resumed)
                                          : frame.arrived;
    frame.work = began > 0 ? frame.arrived - began : 0;
    GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    frame.info.reset(gst_video_info_new());
    if (buffer == nullptr ||
        gst_video_info_from_caps(frame.info.get(), gst_sample_get_caps(sample.get())) == FALSE)
      fail("the decoder gave a frame with no format");
    const std::optional<Nanos> time =
        running_time(gst_sample_get_segment(sample.get()), GST_BUFFER_PTS(buffer));
    const double stated_fps = frame.info->fps_n > 0 ? 1.0 * frame.info->fps_n / frame.info->fps_d : 0;
    frame.time =
        request.live ? capture_time(time) : time.value_or(last_time ? *last_time + from_seconds(1 / fps) : 0);
    if (last_time && frame.time <= *last_time)
      frame.time = *last_time + (request.live ? kMillisecond : from_seconds(1 / fps));
    follow_rate(stated_fps, frame.time, GST_BUFFER_DURATION(buffer));
    frame.fps = fps;
    bool before_start = false;
    note([&](StreamInfo& known) {
      frame.format = format_of(*frame.info, coded_caps.get(), color_tags);
      frame.has_decoder = coded_caps != nullptr;
      if (!known.origin) known.origin = frame.time;
      known.stamp_offset = time ? static_cast<Nanos>(GST_BUFFER_PTS(buffer)) - *time : 0;
      before_start = request.start > 0 && frame.time - *known.origin < request.start - kRoundingSlack;
      if (before_start && frame.time >= counted_from) ++known.skipped;
    });
    // Decoding that begins in mid-stream lacks what its first frames refer to, which is no damage.
    if (before_start && concealed) *concealed = 0;
    if (!before_start &&
        (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED) || (concealed && *concealed > 0)))
      note_damage("the decoder met corrupt data");
    frame.format.orientation = orientation;
    frame.undecoded = undecoded->exchange(0);
    frame.sample = std::move(sample);
    const bool taken = before_start || frames.push(std::move(frame));
    resumed = now();
    return taken;
  }

  /// Network cameras often state no rate, or a wrong one, so the times are asked too.
  void follow_rate(double stated, Nanos time, GstClockTime duration) {
    const bool plausible = stated > 0 && stated <= 1000;
    if (!last_time && GST_CLOCK_TIME_IS_VALID(duration) && duration >= kMillisecond)
      fps = 1 / to_seconds(static_cast<Nanos>(duration));
    if (last_time) {
      const double gap = std::clamp(to_seconds(time - *last_time), 0.001, 5.0);
      mean_gap += (gap - mean_gap) / std::min(++gaps, 30.0);
      if (gaps >= 4) fps = 1 / mean_gap;
    }
    if (plausible && (!request.live || gaps < 30 || std::abs(stated * mean_gap - 1) < 0.2)) fps = stated;
    last_time = time;
  }

  DecodeRequest request;
  GstElement* pipeline = nullptr;
  Queue<Decoded> frames{2};
  std::mutex mutex;
  StreamInfo stream_info;
  Owned<GstCaps> coded_caps;
  std::optional<ColorTags> color_tags;
  std::shared_ptr<std::atomic<int>> concealed;
  std::shared_ptr<std::atomic<std::int64_t>> undecoded = std::make_shared<std::atomic<std::int64_t>>(0);
  std::atomic<Nanos> last_data = 0;
  std::atomic<Nanos> decoder_fed = 0;
  std::atomic<Nanos> resumed = 0;
  std::atomic<Nanos> clock_correction = 0;

  GstSegment coded_segment = {};
  bool is_nvcodec = false;
  bool has_new_caps = false;
  ParameterSets parameter_sets;
  bool awaits_key_frame = true;
  Nanos opened = now();
  std::int64_t packets = 0;
  std::optional<Nanos> coded_origin;
  std::vector<Owned<GstBuffer>> group;
  std::int64_t passed = 0;
  std::atomic<Nanos> counted_from = std::numeric_limits<Nanos>::min();
  bool start_reached = false;
  bool releasing_group = false;

  kernels::Orientation orientation;
  std::optional<Nanos> last_time;
  double fps = kDefaultFps;
  double mean_gap = 0;
  double gaps = 0;
};

Decoding::Decoding(const DecodeRequest& request)
    : shared_(std::make_shared<Shared>(request)),
      pipe_([shared = shared_] { shared->frames.close(); },
            [shared = shared_](const PipeError& warning) {
              const bool of_data = warning.is(GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE) ||
                                   warning.is(GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX);
              if (of_data) shared->note_damage(warning.detail.empty() ? warning.message : warning.detail);
            }) {
  shared_->pipeline = pipe_.get();
  // What it refers to may be gone before the streaming threads are.
  shared_->request.add_source = nullptr;
  for_each_source_pad(request.add_source(pipe_), [shared = shared_](GstPad* pad) {
    shared->guarded([&] { shared->on_source_pad(pad); });
  });
  pipe_.play();
}

Decoding::~Decoding() { shared_->frames.close(); }

std::optional<Decoded> Decoding::next(Nanos timeout) { return shared_->frames.pop_within(timeout); }

bool Decoding::is_over() const { return shared_->frames.finished(); }

bool Decoding::rewind() {
  if (shared_->request.start > 0 || pipe_.error()) return false;
  shared_->frames.reopen();
  shared_->last_time.reset();
  shared_->resumed = 0;
  shared_->note([](StreamInfo& known) { known.origin.reset(); });
  if (gst_element_seek_simple(pipe_.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0) == TRUE) return true;
  shared_->frames.close();
  return false;
}

StreamInfo Decoding::stream_info() const {
  const std::lock_guard lock(shared_->mutex);
  StreamInfo stream_info = shared_->stream_info;
  stream_info.last_data = shared_->last_data;
  return stream_info;
}

}  // namespace camlane::media
