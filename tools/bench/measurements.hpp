#pragma once

#include "kernels/bench/gpu_timing.hpp"
#include "kernels/check/operation.hpp"
#include "pipeline/base/json.hpp"
#include "tools/bench/peers/surround_workload.hpp"
#include "tools/common.hpp"

namespace camlane::tools {

/// Each gives rows of `camlane bench --json`, and throws if the GPU's result differs from the CPU's.
class Bench {
 public:
  Bench(bool on_gpu, bool on_cpu, int threads);

  [[nodiscard]] int threads() const { return pool_.threads(); }
  Json time_operation(const kernels::Operation& operation);
  Json time_surround(SurroundWorkload::View kind);
  /// Bare pinned copies of what the standard jobs move, up and down at once.
  Json time_link();
  [[nodiscard]] static Json time_variants();
  Json time_sweep();

 private:
  std::vector<kernels::Picture> inputs_of(const kernels::Operation& operation);
  void add_transfers(Json& row, std::size_t bytes_up, std::size_t bytes_down);
  void require_same(const kernels::Operation& operation, const std::vector<kernels::Picture>& inputs);

  bool on_gpu_;
  bool on_cpu_;
  kernels::ThreadPool pool_;
  std::map<std::tuple<std::size_t, Memory, Memory>, double> transfers_;
  kernels::CopyTimer copies_;
  /// Those of the size in hand, since drawing one takes longer than most measurements.
  std::map<PixelFormat, std::vector<kernels::Picture>> scenes_;
  Size scene_size_ = {};
};

}  // namespace camlane::tools
