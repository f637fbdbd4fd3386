#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/check/operation.hpp"

// All times are microseconds. These exist only in a build with CUDA.
namespace camlane::kernels {

using Launch = std::function<void(int turn, CudaStream)>;

/// The median of five batches of back-to-back calls, per call. The GPU is held until a batch is queued, so
/// that the host's speed at launching does not count. `held` is false for calls that block, such as pageable
/// copies.
double time_on_gpu(const Launch& call, bool held = true);

/// Copies of an operation's pictures, enough to overflow the cache as a stream of frames does.
class RotatingBuffers {
 public:
  RotatingBuffers(const std::vector<Picture>& inputs, const ImageFormat& output,
                  Memory output_memory = Memory::device);
  [[nodiscard]] std::span<const ImageView> inputs(int turn) const { return views_[turn % views_.size()]; }
  [[nodiscard]] const Picture& output(int turn) const { return outputs_[turn % outputs_.size()]; }

 private:
  std::vector<std::vector<Picture>> inputs_;
  std::vector<std::vector<ImageView>> views_;
  std::vector<Picture> outputs_;
};

double time_kernel(const Operation& operation, const std::vector<Picture>& inputs);

/// A device copy that reads and writes this many bytes in all: the limit for a kernel bound by memory.
double time_device_copy(std::size_t bytes_moved);

double time_transfer(std::size_t bytes, Memory from, Memory to);

/// Bare pinned copies, up and down at once on two streams, per pair.
double time_both_ways(std::size_t bytes_up, std::size_t bytes_down);

/// NPP's version, where the build found NPP and it has one.
std::optional<double> time_npp(const Operation& operation);

struct VariantTime {
  std::string operation;
  std::string variant;
  double time;
};

/// The bilateral kernel with other block shapes and memories. Throws if one gives a wrong result.
std::vector<VariantTime> time_bilateral_variants();

}  // namespace camlane::kernels
