// Cameras that are given as GStreamer elements: gst: by the user, csi:// by the platform.

#include <gst/base/gstbasesrc.h>

#include "media/cameras/camera_input.hpp"
#include "media/cameras/gst_capture.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::media {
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

class FragmentInput final : public CameraInput {
 public:
  FragmentInput(std::string fragment, FragmentTraits traits)
      : fragment_(std::move(fragment)), traits_(traits) {}

 private:
  std::unique_ptr<Capture> start(std::shared_ptr<CameraStream> stream) override {
    GstCapture::Options options;
    // Argus wedges unless it is shut down cleanly.
    if (fragment_.find("nvarguscamerasrc") != std::string::npos) options.stop_timeout = 10 * kSecond;
    const auto add_source = [this](const Pipe& pipe) {
      return pipe.append(chain_of(parse_source(fragment_)));
    };
    return std::make_unique<GstCapture>(std::move(stream), add_source, options);
  }

  std::string explain(const PipeError& error) override {
    if (!error.is_from_gstreamer()) return error.message;
    const bool formats_differ = error.detail.find("not-negotiated") != std::string::npos;
    return fmt::format("its GStreamer elements {}; try them alone with gst-launch-1.0. {}",
                       formats_differ ? "cannot agree on a format" : "have failed", error.text());
  }

  [[nodiscard]] std::string description() const override { return redact(fragment_); }
  [[nodiscard]] bool is_live() const override { return traits_.is_live; }
  [[nodiscard]] bool can_end() const override { return traits_.has_frame_limit; }

  std::string fragment_;
  FragmentTraits traits_;
};

}  // namespace

std::unique_ptr<CameraInput> make_fragment_input(const std::string& fragment, std::optional<bool> live) {
  FragmentTraits traits = traits_of(fragment);
  if (live) traits.is_live = *live;
  return std::make_unique<FragmentInput>(fragment, traits);
}

std::unique_ptr<CameraInput> make_csi_input(const std::string& chain) {
  return std::make_unique<FragmentInput>(chain, FragmentTraits{.is_live = true});
}

}  // namespace camlane::media
