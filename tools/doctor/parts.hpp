#pragma once

#include "media/checks/finding.hpp"
#include "tools/common.hpp"

// The parts of `camlane doctor`. The plain command runs the first, and `--full` runs them all.
namespace camlane::tools {

using media::Finding;
using media::FindingListener;

struct DoctorSetup {
  std::optional<Config> config;
  Backend backend = Backend::automatic;
  /// A folder for clips, which the parts of `--full` share.
  fs::path scratch = {};

  [[nodiscard]] int gpu() const { return config ? config->gpu : 0; }
};

/// The GPU, a few frames through each codec, and the config's cameras, outputs and plan.
void try_basics(const DoctorSetup& setup, const FindingListener& found);

/// Every kernel against the plain reference, at these sizes. Returns what it found, or throws.
std::string check_kernels(const Device& device, const std::vector<Size>& sizes);

/// Four 1080p feeds through decode, RGBA, bilateral and download: flat out, and then at their own pace.
Finding measure_four_feeds(const std::shared_ptr<Device>& device, Transfers transfers,
                           const fs::path& scratch);

/// Runs every part, each in a process of its own, and writes the report. Returns the exit status.
int run_acceptance_test(const std::vector<std::string>& own_command,
                        const std::vector<std::string>& arguments, const fs::path& report);
/// What each of those processes does.
void run_acceptance_part(const std::string& part, const DoctorSetup& setup);

/// What a bug report needs to know of this machine. It has no name of a host, a user or a folder.
Json describe_machine();

}  // namespace camlane::tools
