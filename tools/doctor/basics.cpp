#include "kernels/check/self_check.hpp"
#include "media/checks/checks.hpp"
#include "pipeline/base/parallel.hpp"
#include "tools/cli/camera_trial.hpp"
#include "tools/doctor/parts.hpp"

namespace camlane::tools {
namespace {

using media::attempt;
using Result = Finding::Result;

/// The GPU if it works, and else the CPU.
std::shared_ptr<Device> try_device(const DoctorSetup& setup, const FindingListener& found) {
  const std::vector<Size> sizes = {{75, 43}};
  std::shared_ptr<Device> device = make_cpu_device();
  found(attempt("CPU kernels", [&] { return check_kernels(*device, sizes); }));
  if (const GpuList list = list_gpus(); list.gpus.empty()) {
    found({setup.backend == Backend::cuda ? Result::fails : Result::absent, "GPU",
           "none, so stages run on the CPU: " + list.why_none});
  } else if (setup.backend != Backend::cpu) {
    found(attempt("GPU kernels", [&] {
      std::shared_ptr<Device> card = open_device(Backend::cuda, setup.gpu());
      std::string verdict = check_kernels(*card, sizes);
      device = std::move(card);
      return verdict;
    }));
  }
  return device;
}

void try_cameras(const Config& config, const std::shared_ptr<Device>& device, const FindingListener& found) {
  std::vector<CameraReport> rows(config.cameras.size());
  in_parallel(rows.size(), [&](std::size_t i) {
    rows[i] = try_camera(config_of_camera(config, config.cameras[i]), device,
                         {.frames = 10, .wall_time = 7 * kSecond});
  });
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const CameraReport& row = rows[i];
    const std::string chain = row.chain.empty() ? config.cameras[i].uri : row.chain;
    found({row.error.empty() ? Result::works : Result::fails,
           fmt::format("camera \"{}\"", config.cameras[i].name),
           row.error.empty()
               ? fmt::format("{} at {:.4g} fps: {}", kernels::to_string(row.size), row.nominal_fps, chain)
               : row.error});
  }
}

/// An output of live frames may add to a folder that has files already.
bool is_live(const Graph& graph, FeedIndex index, Factory& factory, const RunContext& context) {
  const FeedLayout& feed = graph.feeds()[index];
  if (feed.kind == FeedKind::camera)
    return factory.make_source(context.config.cameras[index], context)->is_live();
  return std::any_of(feed.joined.begin(), feed.joined.end(),
                     [&](Point point) { return is_live(graph, point.feed, factory, context); });
}

/// Opens each as a run would, which writes nothing yet.
void try_outputs(const Config& config, Device& device, const FindingListener& found) {
  stages::BuiltInFactory factory;
  const RunContext context = {.config = config,
                              .device = device,
                              .files = std::make_shared<FileClaims>(),
                              .start = 0,
                              .check_only = false,
                              .meters = nullptr};
  for (const OutputConfig& output : config.outputs) {
    found(attempt(fmt::format("output \"{}\"", output.name), [&] {
      const Graph graph(config);
      std::string chain;
      for (const Point point : graph.points_of(output)) {
        const bool live = is_live(graph, point.feed, factory, context);
        const std::unique_ptr<Sink> sink =
            factory.make_sink(output, graph.feeds()[point.feed].name, live, context);
        sink->open();
        chain = sink->chain();
      }
      return output.uri + (chain.empty() ? "" : " through " + chain);
    }));
  }
}

}  // namespace

std::string check_kernels(const Device& device, const std::vector<Size>& sizes) {
  const std::string& name = device.info().name;
  for (const Size size : sizes) {
    const std::vector<std::string> faults =
        kernels::self_check(size, device.is_cuda() ? Executor::cuda(nullptr) : Executor::cpu());
    if (!faults.empty())
      fail("{} results are wrong on {}, first {}; build again on this machine, and update the driver",
           faults.size(), name, faults[0]);
  }
  return "all match the plain CPU reference on " + name;
}

void try_basics(const DoctorSetup& setup, const FindingListener& found) {
  const std::shared_ptr<Device> device = try_device(setup, found);
  media::try_gstreamer(*device, found);
  if (!setup.config) return;
  try_cameras(*setup.config, device, found);
  try_outputs(*setup.config, *device, found);
  found(attempt("plan", [&] {
    stages::BuiltInFactory factory;
    Session(*setup.config, device, factory, {.overwrite = true, .check_only = true}).pipeline().plan();
    return "the stages fit the cameras and the memory";
  }));
}

}  // namespace camlane::tools
