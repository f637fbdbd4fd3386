// Cameras that are given as GStreamer elements: gst: by the user, csi:// by the platform.

#include <gst/base/gstbasesrc.h>

#include "media/gst/element_choice.hpp"
#include "pipeline/base/secrets.hpp"
#include "stages/sources/stream_source.hpp"

namespace camlane::stages {
namespace {

/// The last element gives the fragment a fixed pad, even if its own appear only once it runs.
Owned<GstElement> parse_source(const std::string& fragment) {
  return parse_chain(fragment + " ! identity name=camlane-tail silent=true", "camlane-tail", "src");
}

struct FragmentTraits {
  bool is_live = false;
  bool has_frame_limit = false;
};

/// Makes the elements but does not start them, so no camera is opened.
FragmentTraits traits_of(const std::string& fragment) {
  FragmentTraits traits;
  const Owned<GstElement> bin = parse_source(fragment);
  for (GstElement* element : elements_in(bin.get())) {
    traits.is_live |= contains({"rtspsrc", "nvarguscamerasrc"}, factory_of(element));
    if (!GST_IS_BASE_SRC(element)) continue;
    traits.is_live |= gst_base_src_is_live(GST_BASE_SRC(element)) == TRUE;
    traits.has_frame_limit |= GST_BASE_SRC(element)->num_buffers >= 0;
  }
  return traits;
}

class FragmentSource final : public StreamSource {
 public:
  FragmentSource(const SourceSetup& setup, std::string fragment, FragmentTraits traits)
      : StreamSource(setup,
                     setup.camera.params.has("live") ? setup.camera.params.flag("live") : traits.is_live),
        fragment_(std::move(fragment)),
        traits_(traits) {}

 private:
  GstElement* add_elements(const Pipe& pipe) override {
    return pipe.append(chain_of(parse_source(fragment_)));
  }
  [[nodiscard]] std::string elements_text() const override { return redact(fragment_); }
  [[nodiscard]] bool can_end() const override { return traits_.has_frame_limit; }
  /// Argus wedges unless it is shut down cleanly.
  [[nodiscard]] Nanos stop_timeout() const override {
    return fragment_.find("nvarguscamerasrc") != std::string::npos ? 10 * kSecond
                                                                   : StreamSource::stop_timeout();
  }

  std::string fragment_;
  FragmentTraits traits_;
};

}  // namespace

std::unique_ptr<Source> make_fragment_source(const SourceSetup& setup) {
  const std::string fragment = setup.camera.uri.substr(4);
  return std::make_unique<FragmentSource>(setup, fragment, traits_of(fragment));
}

std::unique_ptr<Source> make_csi_source(const SourceSetup& setup) {
  const Params& params = setup.camera.params;
  const double sensor = parse_number(setup.camera.uri.substr(6)).value_or(-1);
  if (sensor < 0 || sensor > 255 || sensor != std::floor(sensor))
    refuse("write a CSI camera as csi://N, with the sensor's number");
  std::string chain;
  try {
    chain = csi_chain(this_platform(), static_cast<int>(sensor),
                      {params.integer_or("width", 0), params.integer_or("height", 0)},
                      params.number_or("fps", 0));
  } catch (const Refusal& refusal) {
    // A vehicle's config can be checked at a desk.
    if (!setup.context.check_only) throw;
    log::warn("camera \"{}\": {}", setup.camera.name, refusal.what());
  }
  return std::make_unique<FragmentSource>(setup, chain, FragmentTraits{true, false});
}

}  // namespace camlane::stages
