#pragma once

#include <functional>
#include <map>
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
  static constexpr int kTurns = 16;

  RotatingBuffers(const std::vector<Picture>& inputs, const ImageFormat& output);
  [[nodiscard]] std::span<const ImageView> inputs(int turn) const { return inputs_[turn % inputs_.size()]; }
  [[nodiscard]] const ImageView& output(int turn) const { return outputs_[turn % outputs_.size()]; }

 private:
  /// One allocation for all, since each takes longer than a kernel's whole measurement.
  Picture block_;
  std::vector<std::vector<ImageView>> inputs_;
  std::vector<ImageView> outputs_;
};

double time_kernel(const Operation& operation, const std::vector<Picture>& inputs);

/// Times copies of noise, in buffers that it keeps from one measurement to the next.
class CopyTimer {
 public:
  /// A device copy that reads and writes this many bytes in all: the limit for a kernel bound by memory.
  double device_copy(std::size_t bytes_moved);
  double transfer(std::size_t bytes, Memory from, Memory to);
  /// Bare pinned copies, up and down at once on two streams, per pair.
  double both_ways(std::size_t bytes_up, std::size_t bytes_down);

 private:
  Launch copier(std::size_t bytes, Memory from, Memory to);

  std::map<Memory, Picture> sources_;
  std::map<Memory, Picture> targets_;
};

/// NPP's version, where the build found NPP and it has one.
std::optional<double> time_npp(const Operation& operation, const std::vector<Picture>& inputs);

struct VariantTime {
  std::string operation;
  std::string variant;
  double time;
};

/// The bilateral kernel with other block shapes and memories. Throws if one gives a wrong result.
std::vector<VariantTime> time_bilateral_variants();

}  // namespace camlane::kernels
