// Cameras on this machine: V4L2 devices, a Jetson's sensors, and the user's own GStreamer elements.

#include "media/gst/element_choice.hpp"
#include "media/uri.hpp"
#include "stages/sources/stream_source.hpp"

namespace camlane::stages {

std::unique_ptr<Source> make_v4l2_source(const SourceSetup& setup, const fs::path& device) {
  const Params& params = setup.camera.params;
  const Size size = {params.integer_or("width", 0), params.integer_or("height", 0)};
  return std::make_unique<StreamSource>(setup, make_v4l2_input(device, size, params.number_or("fps", 0)),
                                        true);
}

std::unique_ptr<Source> make_csi_source(const SourceSetup& setup) {
  const Params& params = setup.camera.params;
  const double sensor = parse_number(after_scheme(setup.camera.uri)).value_or(-1);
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
  return std::make_unique<StreamSource>(setup, make_csi_input(chain), true);
}

std::unique_ptr<Source> make_fragment_source(const SourceSetup& setup) {
  std::unique_ptr<CameraInput> input = make_fragment_input(after_scheme(setup.camera.uri));
  const bool live = setup.camera.params.has("live") ? setup.camera.params.flag("live") : input->is_live();
  return std::make_unique<StreamSource>(setup, std::move(input), live);
}

}  // namespace camlane::stages
