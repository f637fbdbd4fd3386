#include <cstdlib>
#include <list>

#include "kernels/thread_pool.hpp"
#include "pipeline/device/buffer_cache.hpp"
#include "stages/sources/decode_params.hpp"
#include "tools/batch/runner.hpp"
#include "tools/batch/search.hpp"
#include "tools/batch/summary.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/signals.hpp"

namespace camlane::tools {
namespace {

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

Shard parse_shard(const std::string& text) {
  constexpr double kMostShards = 1e6;
  if (text.empty()) return {};
  const std::vector<std::string> parts = split(text, '/');
  const double index = parse_number(parts.front()).value_or(-1);
  const double count = parse_number(parts.back()).value_or(0);
  const bool is_whole = index == std::floor(index) && count == std::floor(count);
  if (parts.size() != 2 || !is_whole || index < 0 || index >= count || count > kMostShards)
    refuse("--shard takes I/N with I from 0 to N - 1, as in 0/4 to 3/4, not \"{}\"", text);
  return {static_cast<std::size_t>(index), static_cast<std::size_t>(count)};
}

std::vector<const BatchInput*> part_of(const std::vector<BatchInput>& inputs, Shard shard) {
  std::vector<const BatchInput*> part;
  for (std::size_t i = shard.index; i < inputs.size(); i += shard.count) part.push_back(&inputs[i]);
  return part;
}

/// The same before it exists and after.
fs::path canonical_folder(const fs::path& typed) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(typed));
  return folder.has_filename() ? folder : folder.parent_path();
}

std::vector<std::shared_ptr<Device>> open_batch_devices(const Config& config, const std::vector<int>& gpus) {
  if (gpus.empty()) return {open_device_for(config)};
  if (config.backend == Backend::cpu) refuse("--gpus has no meaning on the cpu backend");
  std::vector<std::shared_ptr<Device>> devices;
  for (const int gpu : std::set(gpus.begin(), gpus.end())) devices.push_back(open_device(Backend::cuda, gpu));
  return devices;
}

int default_jobs(const Config& config, const Device& device) {
  // A file keeps one decode engine busy. A large GPU has up to eight, and a Jetson one or two.
  constexpr int kFilesForAGpu = 8;
  constexpr int kCoresForAJob = 4;
  const int cores = kernels::usable_cores();
  if (!device.is_cuda()) return std::clamp(cores / kCoresForAJob, 2, kFilesForAGpu);
  if (device.info().integrated) return 2;
  // With two, one input's start and end are hidden behind the other's work.
  return std::max(2, kFilesForAGpu / static_cast<int>(config.cameras.size()));
}

bool run_on_devices(BatchRunner& runner, BatchConfig& config, const BatchFlags& batch) {
  const std::vector<std::shared_ptr<Device>> devices = open_batch_devices(config.sample(), batch.gpus);
  std::list<stages::SharedDecoders> decoders;
  for (const std::shared_ptr<Device>& device : devices) {
    keep_freed_buffers(*device);
    decoders.emplace_back(config.sample(), *device);
  }
  config.rehearse(devices.front());
  const int jobs = batch.jobs > 0 ? batch.jobs : default_jobs(config.sample(), *devices.front());
  log::info("replaying {} input{} into {}, up to {} at a time", runner.inputs_to_do(),
            runner.inputs_to_do() > 1 ? "s" : "", batch.output, jobs * devices.size());
  return runner.run(devices, jobs);
}

}  // namespace

int batch_command(const RunFlags& flags, const BatchFlags& batch) {
  watch_signals();
  if (!flags.config.log_level.empty()) log::configure({log::level_named(lower(flags.config.log_level))});
  const Shard shard = parse_shard(batch.shard);
  if (batch.output.empty()) refuse("-o needs a folder's name");
  const bool overwrite = flags.config.overrides.overwrite;
  check_batch_folder(batch.output, overwrite);
  const fs::path folder = canonical_folder(batch.output);
  const std::vector<BatchInput> inputs = find_inputs(batch.inputs, folder);
  if (inputs.empty()) refuse("there is no video file and no recording in {}", join(batch.inputs));

  BatchConfig config(flags.config, inputs);
  log::configure(config.log_settings());
  const std::vector<const BatchInput*> own = part_of(inputs, shard);
  BatchRunner runner(folder, config, inputs, own, overwrite);
  const bool is_all_done =
      runner.inputs_to_do() == 0 ? runner.run({}, 0) : run_on_devices(runner, config, batch);
  // For camlane.dask, to which neither an exit status nor summary.json proves that this shard has run.
  if (const char* report = std::getenv("CAMLANE_SHARD_REPORT"); report != nullptr && !was_interrupted())
    write_shard_report(report, folder, inputs, own, config);
  return is_all_done ? 0 : 1;
}

}  // namespace camlane::tools
