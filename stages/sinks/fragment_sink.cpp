// Outputs that are GStreamer elements: gst: as the user gives them, and display.

#include "media/gst/element_choice.hpp"
#include "media/gst/feeder.hpp"
#include "media/gst/video_format.hpp"
#include "stages/sinks/outage_card.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

/// Stands for {camera} while the fragment is parsed, so that a name is never read as GStreamer syntax.
constexpr const char* kCameraMark = "camlaneCAMERAmark";

void put_in_camera(GstElement* element, const std::string& camera) {
  guint count = 0;
  GParamSpec** specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  for (const GParamSpec* spec : std::span(specs, count)) {
    if (spec->value_type != G_TYPE_STRING || (spec->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
        spec->owner_type == GST_TYPE_OBJECT)
      continue;
    gchar* raw = nullptr;
    g_object_get(element, spec->name, &raw, nullptr);
    std::string value = take_text(raw);
    if (value.find(kCameraMark) == std::string::npos) continue;
    std::string literal = camera;
    // These read their location as a printf format.
    if (contains({"multifilesink", "splitmuxsink"}, factory_of(element))) replace_all(literal, "%", "%%");
    replace_all(value, kCameraMark, literal);
    set_if_present(element, spec->name, value);
  }
  g_free(specs);
}

class FragmentSink : public Sink {
 public:
  FragmentSink(std::string fragment, std::string feed)
      : fragment_(std::move(fragment)), feed_(std::move(feed)) {
    replace_all(fragment_, "{camera}", kCameraMark);
  }

  /// Also a trial, so that a wrong fragment is refused before the run.
  void claim_files(FileClaims& files) const {
    const Owned<GstElement> bin = build(false);
    for (GstElement* element : elements_in(bin.get())) {
      gchar* location = nullptr;
      if (factory_of(element) == "filesink") g_object_get(element, "location", &location, nullptr);
      if (location != nullptr) files.claim_replaceable(take_text(location));
    }
  }

  [[nodiscard]] FrameRequirements requirements() const override { return {.keeps_size = true}; }
  [[nodiscard]] std::string chain() const override { return "videoconvert ! " + fragment_; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    try {
      if (!feeder_) {
        feeder_ = std::make_unique<Feeder>(caps_of(frame.format, frame.info.fps).get(),
                                           chain_of(build(std::exchange(has_begun_, true))));
        origin_ = frame.info.time;
      }
      feeder_->push(frame.view, std::max<Nanos>(frame.info.time - origin_, 0),
                    from_seconds(1 / frame.info.fps), deadline);
    } catch (...) {
      feeder_.reset();
      throw;
    }
  }

  void finish(const StopDeadline& deadline) override {
    if (feeder_) std::exchange(feeder_, nullptr)->finish(deadline);
  }

 protected:
  void use(const std::string& fragment) { fragment_ = fragment; }

 private:
  [[nodiscard]] Owned<GstElement> build(bool is_retry) const {
    Owned<GstElement> bin =
        parse_chain("videoconvert name=camlane-head ! " + fragment_, "camlane-head", "sink");
    if (GST_OBJECT_FLAG_IS_SET(bin.get(), GST_ELEMENT_FLAG_SINK) == FALSE)
      refuse("a gst: output must end in a sink, such as filesink or udpsink");
    for (GstElement* element : elements_in(bin.get())) {
      put_in_camera(element, feed_);
      if (is_retry && factory_of(element) == "filesink") set_if_present(element, "append", "true");
    }
    return bin;
  }

  std::string fragment_;
  std::string feed_;
  std::unique_ptr<Feeder> feeder_;
  Nanos origin_ = 0;
  bool has_begun_ = false;
};

bool can_open_window(const char* factory) {
  if (!this_platform().has(factory)) return false;
  const Owned<GstElement> sink = make_element(factory);
  const bool ready = gst_element_set_state(sink.get(), GST_STATE_READY) != GST_STATE_CHANGE_FAILURE;
  return gst_element_set_state(sink.get(), GST_STATE_NULL) != GST_STATE_CHANGE_FAILURE && ready;
}

class DisplaySink final : public FragmentSink {
 public:
  explicit DisplaySink(const std::string& feed) : FragmentSink("", feed) {}

  /// Chosen by trial, since autovideosink quietly shows nothing where there is no screen.
  void open() override {
    const bool has_x = std::getenv("DISPLAY") != nullptr;
    const bool has_wayland = std::getenv("WAYLAND_DISPLAY") != nullptr;
    if (!has_x && !has_wayland)
      refuse(
          "display needs a screen, and neither DISPLAY nor WAYLAND_DISPLAY is set; use --web or an rtsp:// "
          "output to watch from elsewhere");
    for (const auto& [factory, possible] :
         {std::pair{"xvimagesink", has_x}, {"waylandsink", has_wayland}, {"ximagesink", has_x}}) {
      if (possible && can_open_window(factory))
        return use(fmt::format("videoscale ! {} sync=false", factory));
    }
    refuse(
        "display cannot open a window on the screen \"{}\"; check that it is running, and that {} is "
        "installed",
        std::getenv(has_x ? "DISPLAY" : "WAYLAND_DISPLAY"), package_for("ximagesink"));
  }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    card_.remember(frame);
    FragmentSink::write(frame, deadline);
  }

  [[nodiscard]] bool shows_outages() const override { return true; }

  void show_outage(const StopDeadline& deadline) override {
    if (const std::optional<Frame> card = card_.next()) FragmentSink::write(*card, deadline);
  }

 private:
  OutageCard card_;
};

}  // namespace

std::unique_ptr<Sink> make_fragment_sink(const SinkSetup& setup) {
  if (setup.output.uri.size() <= 4) refuse("gst: needs GStreamer elements after it");
  auto sink = std::make_unique<FragmentSink>(setup.output.uri.substr(4), setup.feed);
  sink->claim_files(setup.files);
  return sink;
}

std::unique_ptr<Sink> make_display_sink(const SinkSetup& setup) {
  return std::make_unique<DisplaySink>(setup.feed);
}

}  // namespace camlane::stages
