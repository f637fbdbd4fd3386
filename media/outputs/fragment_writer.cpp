#include "media/outputs/fragment_writer.hpp"

#include "media/gst/feeder.hpp"
#include "media/gst/video_format.hpp"

namespace camlane::media {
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

}  // namespace

FragmentWriter::FragmentWriter(std::string fragment, std::string camera)
    : fragment_(std::move(fragment)), camera_(std::move(camera)) {
  replace_all(fragment_, "{camera}", kCameraMark);
}

FragmentWriter::~FragmentWriter() = default;

Owned<GstElement> FragmentWriter::build() const {
  Owned<GstElement> bin =
      parse_chain("videoconvert name=camlane-head ! " + fragment_, "camlane-head", "sink");
  if (GST_OBJECT_FLAG_IS_SET(bin.get(), GST_ELEMENT_FLAG_SINK) == FALSE)
    refuse("a gst: output must end in a sink, such as filesink or udpsink");
  for (GstElement* element : elements_in(bin.get())) {
    put_in_camera(element, camera_);
    if (is_retry_ && factory_of(element) == "filesink") set_if_present(element, "append", "true");
  }
  return bin;
}

std::vector<fs::path> FragmentWriter::locations_of(const std::vector<std::string>& factories) const {
  std::vector<fs::path> paths;
  const Owned<GstElement> bin = build();
  for (GstElement* element : elements_in(bin.get())) {
    gchar* location = nullptr;
    if (contains(factories, factory_of(element))) g_object_get(element, "location", &location, nullptr);
    if (location != nullptr) paths.emplace_back(take_text(location));
  }
  return paths;
}

void FragmentWriter::write(const Frame& frame, const StopDeadline& deadline) {
  try {
    if (!feeder_) {
      Owned<GstElement> elements = build();
      is_retry_ = true;
      feeder_ = std::make_unique<Feeder>(caps_of(frame.format, frame.info.fps).get(),
                                         chain_of(std::move(elements)));
      origin_ = frame.info.time;
    }
    feeder_->push(frame.view, std::max<Nanos>(frame.info.time - origin_, 0), from_seconds(1 / frame.info.fps),
                  deadline);
  } catch (...) {
    feeder_.reset();
    throw;
  }
}

void FragmentWriter::finish(const StopDeadline& deadline) {
  const std::unique_ptr<Feeder> feeder = std::move(feeder_);
  if (feeder) feeder->finish(deadline);
}

}  // namespace camlane::media
