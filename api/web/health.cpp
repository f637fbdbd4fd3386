#include "api/web/health.hpp"

#include "stages/sources/camera_params.hpp"

namespace camlane::api {
namespace {

bool is_silent(const CameraReport& camera, const Config& config) {
  const auto entry = std::find_if(config.cameras.begin(), config.cameras.end(),
                                  [&](const CameraConfig& known) { return known.name == camera.name; });
  // A reload may have come between the two.
  if (entry == config.cameras.end() || camera.state == CameraState::ended) return false;
  const double longest_silence =
      std::max(entry->params.get<stages::PaceParams>().timeout_s, 3 / std::max(camera.nominal_fps, 0.01));
  return camera.state != CameraState::live || camera.idle_s >= longest_silence;
}

}  // namespace

HttpResponse health_of(const Report& report, const Config& config, bool with_names) {
  std::vector<std::string> faults;
  for (const CameraReport& camera : report.cameras) {
    if (!is_silent(camera, config)) continue;
    const std::string_view state = camera.state == CameraState::live ? "silent" : name_of(camera.state);
    faults.push_back(fmt::format("camera \"{}\": {}{}{}", camera.name, state,
                                 camera.error.empty() ? "" : ": ", camera.error));
  }
  const std::size_t silent = faults.size();
  for (const OutputReport& output : report.outputs) {
    if (!output.error.empty()) faults.push_back(fmt::format("output \"{}\": {}", output.name, output.error));
  }
  for (const std::string& part : report.failing) faults.push_back(part + ": failing");
  if (faults.empty()) return HttpResponse::text(200, "ok");
  const std::string counts = fmt::format("{} of {} cameras give no frames; {} outputs are failing", silent,
                                         report.cameras.size(), faults.size() - silent);
  return HttpResponse::text(503, with_names ? counts + "\n" + join(faults, "\n") : counts);
}

}  // namespace camlane::api
