#pragma once

#include "kernels/executor.hpp"
#include "kernels/pixel.hpp"

namespace camlane::kernels {

/// Red, green and blue. A grey picture has the same in all three.
struct Stats {
  std::array<std::uint64_t, 3> sum = {};
  std::array<int, 3> min = {255, 255, 255};
  std::array<int, 3> max = {};
  bool operator==(const Stats&) const = default;
};

/// One part of a picture's totals, with the extremes packed as pixels.
struct alignas(32) StatsPart {
  std::array<std::uint64_t, 3> sum;
  std::uint32_t min;
  std::uint32_t max;
};

/// The host adds these few up, which saves the GPU a second pass and any atomic.
using StatsParts = std::array<StatsPart, 128>;

/// Writes all of `parts`, which is in memory that the executor can reach.
void stats(const ImageView& in, StatsParts* parts, const Executor& on);

Stats total(const StatsParts& parts);

namespace cuda {
void stats(const ImageView& in, StatsParts* parts, CudaStream stream);
}

}  // namespace camlane::kernels
