#include "tools/profile/machine.hpp"

#include <cstring>
#include <fstream>

#include "kernels/bench/gpu_timing.hpp"
#include "tools/bench/cpu_timing.hpp"

namespace camlane::tools {

MachineLimits measure_limits(const Device& device) {
  constexpr std::size_t kFrame = 8 << 20;
  constexpr std::size_t kBeyondCache = 128 << 20;
  if constexpr (kernels::kHasCuda) {
    if (device.is_cuda()) {
      device.bind_thread();
      kernels::CopyTimer copies;
      return {1e6 * kFrame / copies.transfer(kFrame, Memory::pinned, Memory::device),
              1e6 * kFrame / copies.transfer(kFrame, Memory::device, Memory::pinned),
              1e6 * kBeyondCache / copies.device_copy(kBeyondCache)};
    }
  }
  constexpr int kBlocks = 64;
  constexpr std::size_t kBlock = kBeyondCache / 2 / kBlocks;
  std::vector<char> bytes(kBeyondCache, 1);
  kernels::ThreadPool pool;
  const auto copy = [&](int begin, int end) {
    std::memcpy(&bytes[(kBlocks + begin) * kBlock], &bytes[begin * kBlock], (end - begin) * kBlock);
  };
  return {.memory = 1e6 * kBeyondCache / time_on_cpu([&] { pool.for_bands(kBlocks, copy); })};
}

std::string power_mode(const fs::path& root) {
  std::string status;
  std::ifstream(root / "var/lib/nvpmodel/status") >> status;
  if (!status.starts_with("pmode:")) return "";
  std::string number = fmt::format("{:g}", parse_number(status.substr(6)).value_or(-1));
  std::ifstream modes(root / "etc/nvpmodel.conf");
  for (std::string word; modes >> word;) {
    if (word == "ID=" + number && modes >> word && word.starts_with("NAME="))
      return fmt::format("{} ({})", word.substr(5), number);
  }
  return number;
}

}  // namespace camlane::tools
