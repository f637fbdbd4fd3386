#include <sys/utsname.h>

#include <fstream>

#include "kernels/thread_pool.hpp"
#include "media/checks/checks.hpp"
#include "tools/doctor/parts.hpp"
#include "tools/profile/machine.hpp"

namespace camlane::tools {
namespace {

/// The rest of the first line that starts so. Empty if there is none.
std::string line_after(const char* file, std::string_view start) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(start)) continue;
    std::erase(line, '"');
    return std::string(trimmed(line.substr(start.size())));
  }
  return "";
}

}  // namespace

Json describe_machine() {
  utsname system = {};
  if (uname(&system) != 0) fail("cannot read the kernel's version: {}", errno_text());
  Json gpus = Json::array();
  for (const GpuInfo& gpu : list_gpus().gpus) {
    gpus.push_back({{"name", gpu.name},
                    {"compute_capability", fmt::format("{}.{}", gpu.major, gpu.minor)},
                    {"memory", format_bytes(static_cast<double>(gpu.memory))},
                    {"integrated", gpu.integrated}});
  }
  Json machine = {{"camlane", CAMLANE_VERSION},
                  {"system", line_after("/etc/os-release", "PRETTY_NAME=")},
                  {"kernel", fmt::format("{} {}", system.release, system.machine)},
                  {"cpu", cpu_name()},
                  {"cores", kernels::usable_cores()},
                  {"memory", line_after("/proc/meminfo", "MemTotal:")},
                  {"gpus", gpus},
                  {"driver", line_after("/sys/module/nvidia/version", "")},
                  {"cuda_toolkit", CAMLANE_CUDA_VERSION},
                  {"l4t", line_after("/etc/nv_tegra_release", "#")},
                  {"power_mode", power_mode()}};
  machine.update(media::media_versions());
  return machine;
}

}  // namespace camlane::tools
