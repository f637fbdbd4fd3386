#include "kernels/check/self_check.hpp"
#include "media/diagnosis.hpp"
#include "media/uri.hpp"
#include "pipeline/base/parallel.hpp"
#include "pipeline/base/secrets.hpp"
#include "tools/cli/camera_trial.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {
namespace {

using media::Finding;
using Result = Finding::Result;

class Doctor {
 public:
  [[nodiscard]] int failures() const { return failures_; }

  void show(const Finding& finding) {
    constexpr std::array<const char*, 3> kMarks = {"ok", "note", "FAIL"};
    failures_ += finding.result == Result::fails ? 1 : 0;
    print(redact(fmt::format("{:<5} {}: {}\n", kMarks.at(static_cast<std::size_t>(finding.result)),
                             finding.subject, finding.detail)));
  }

  /// `trial` says what it used, or throws.
  void attempt(const std::string& subject, const std::function<std::string()>& trial) {
    try {
      show({Result::works, subject, trial()});
    } catch (const std::exception& error) {
      show({Result::fails, subject, error.what()});
    }
  }

  std::shared_ptr<Device> try_device(Backend backend, int gpu) {
    std::shared_ptr<Device> device = make_cpu_device();
    attempt("CPU kernels", [&] { return check_kernels(Executor::cpu(), device->info().name); });
    if (const GpuList list = list_gpus(); list.gpus.empty()) {
      show({backend == Backend::cuda ? Result::fails : Result::absent, "GPU",
            "none, so stages run on the CPU: " + list.why_none});
    } else if (backend != Backend::cpu) {
      attempt("GPU kernels", [&] {
        std::shared_ptr<Device> card = open_device(backend, gpu);
        std::string verdict = check_kernels(Executor::cuda(nullptr), card->info().name);
        device = std::move(card);
        return verdict;
      });
    }
    return device;
  }

  void try_cameras(const Config& config, const std::shared_ptr<Device>& device) {
    std::vector<CameraReport> rows(config.cameras.size());
    in_parallel(rows.size(), [&](std::size_t i) {
      rows[i] = try_camera(config_of_camera(config, config.cameras[i]), device,
                           {.frames = 10, .wall_time = 7 * kSecond});
    });
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const CameraReport& row = rows[i];
      const std::string chain = row.chain.empty() ? config.cameras[i].uri : row.chain;
      show({row.error.empty() ? Result::works : Result::fails,
            fmt::format("camera \"{}\"", config.cameras[i].name),
            row.error.empty()
                ? fmt::format("{} at {:.4g} fps: {}", kernels::to_string(row.size), row.nominal_fps, chain)
                : row.error});
    }
  }

  /// Opens each as a run would, which writes nothing yet.
  void try_outputs(const Config& config, Device& device) {
    stages::BuiltInFactory factory;
    const RunContext context = {config, device, std::make_shared<FileClaims>(), 0, false, {}};
    for (const OutputConfig& output : config.outputs) {
      attempt(fmt::format("output \"{}\"", output.name), [&] {
        const Graph graph(config);
        std::string chain;
        for (const Point point : graph.points_of(output)) {
          const std::unique_ptr<Sink> sink =
              factory.make_sink(output, graph.feeds()[point.feed].name, false, context);
          sink->open();
          chain = sink->chain();
        }
        return output.uri + (chain.empty() ? "" : " through " + chain);
      });
    }
  }

 private:
  static std::string check_kernels(const Executor& on, const std::string& name) {
    const std::vector<std::string> faults = kernels::self_check({75, 43}, on);
    if (!faults.empty())
      fail("{} results are wrong on {}, first {}; build again on this machine, and update the driver",
           faults.size(), name, faults[0]);
    return "all match the plain CPU reference on " + name;
  }

  int failures_ = 0;
};

}  // namespace

int doctor_command(const ConfigFlags& flags) {
  const std::optional<Config> config = flags.path.empty() ? std::nullopt : std::optional(flags.load());
  // The findings say it all.
  log::configure({flags.log_level.empty() ? log::Level::off : log::level_named(lower(flags.log_level))});
  Doctor doctor;
  Backend backend = config ? config->backend : Backend::automatic;
  for (const auto& [name, meaning] : backend_names()) {
    if (name == flags.backend) backend = meaning;
  }
  const std::shared_ptr<Device> device = doctor.try_device(backend, config ? config->gpu : 0);
  for (const Finding& finding : media::try_gstreamer(*device)) doctor.show(finding);
  if (config) {
    doctor.try_cameras(*config, device);
    doctor.try_outputs(*config, *device);
    doctor.attempt("plan", [&] {
      stages::BuiltInFactory factory;
      Session(*config, device, factory, {.overwrite = true, .check_only = true}).pipeline().plan();
      return "the stages fit the cameras and the memory";
    });
  }
  print(doctor.failures() == 0 ? "Nothing fails.\n" : fmt::format("{} of these fail.\n", doctor.failures()));
  return doctor.failures() == 0 ? 0 : 1;
}

}  // namespace camlane::tools
