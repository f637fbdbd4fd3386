#include "tools/bench/measurements.hpp"

#include "kernels/bench/gpu_timing.hpp"
#include "kernels/bench/workloads.hpp"
#include "kernels/check/operations.hpp"
#include "tools/bench/cpu_timing.hpp"
#include "tools/bench/peers/opencv_peer.hpp"

namespace camlane::tools {

using kernels::Operation;
using kernels::Picture;

Bench::Bench(bool on_gpu, bool on_cpu, int threads) : on_gpu_(on_gpu), on_cpu_(on_cpu), pool_(threads) {
  set_opencv_threads(pool_.threads());
}

void Bench::require_same(const Operation& operation, const std::vector<Picture>& inputs) {
  const int difference = operation.difference(result_of(operation, inputs, Executor::cuda(nullptr)).view(),
                                              result_of(operation, inputs, Executor::cpu(&pool_)).view());
  if (difference <= operation.tolerance) return;
  fail("{} at {}: the GPU's result differs from the CPU's by {} levels", operation.name,
       kernels::to_string(operation.in.size()), difference);
}

void Bench::add_transfers(Json& row, std::size_t bytes_up, std::size_t bytes_down) {
  if constexpr (kernels::kHasCuda) {
    const auto time = [&](std::size_t bytes, Memory from, Memory to) {
      double& known = transfers_[{bytes, from, to}];
      if (known == 0) known = copies_.transfer(bytes, from, to);
      return known;
    };
    row["upload_pinned_us"] = time(bytes_up, Memory::pinned, Memory::device);
    row["download_pinned_us"] = time(bytes_down, Memory::device, Memory::pinned);
    row["upload_pageable_us"] = time(bytes_up, Memory::host, Memory::device);
    row["download_pageable_us"] = time(bytes_down, Memory::device, Memory::host);
  }
}

std::vector<Picture> Bench::inputs_of(const Operation& operation) {
  if (scene_size_ != operation.in.size()) scenes_.clear();
  scene_size_ = operation.in.size();
  std::vector<Picture>& scene = scenes_[operation.in.pixel];
  if (std::ssize(scene) < operation.input_count) scene = scene_for(operation);
  return {scene.begin(), scene.begin() + operation.input_count};
}

Json Bench::time_operation(const Operation& operation) {
  const std::vector<Picture> inputs = inputs_of(operation);
  Json row = {{"stage", operation.stage},
              {"name", operation.name},
              {"width", operation.in.width},
              {"height", operation.in.height}};
  if (on_cpu_) {
    const std::vector<ImageView> views = operation.views_with_tables(inputs);
    const Picture output(operation.out);
    row["cpu_us"] = time_on_cpu([&] { operation.timed()(views, output.view(), Executor::cpu(&pool_)); });
    if (const OpenCvPeer peer = opencv_peer(operation, inputs); peer.run)
      row["opencv_us"] = time_on_cpu(peer.run);
  }
  if constexpr (kernels::kHasCuda) {
    if (!on_gpu_) return row;
    require_same(operation, inputs);
    const double kernel = time_kernel(operation, inputs);
    row["kernel_us"] = kernel;
    row["share_of_memory_limit"] = copies_.device_copy(operation.bytes_moved()) / kernel;
    if (const std::optional<double> npp = time_npp(operation, inputs)) row["npp_us"] = *npp;
    add_transfers(row, inputs.size() * payload_bytes(operation.in), payload_bytes(operation.out));
  }
  return row;
}

Json Bench::time_surround(SurroundWorkload::View kind) {
  const SurroundWorkload workload(kind);
  const ImageFormat format = workload.format();
  const std::vector<ImageView> views = views_of(workload.pictures());
  Json row = {
      {"stage", "surround"},
      {"name", kind == SurroundWorkload::View::back ? "surround 4x960x640, view back" : "surround 4x960x640"},
      {"width", format.width},
      {"height", format.height}};
  const Picture view(format);
  const auto draw = workload.kernel(Memory::host);
  draw(views, view.view(), Executor::cpu(&pool_));
  if constexpr (kernels::kHasCuda) {
    if (on_gpu_) {
      const auto draw_on_gpu = workload.kernel(Memory::device);
      const kernels::RotatingBuffers buffers(workload.pictures(), format);
      const Picture checked(format, Memory::device);
      draw_on_gpu(buffers.inputs(0), checked.view(), Executor::cuda(nullptr));
      if (const int difference = max_difference(checked.copy_to(Memory::host).view(), view.view());
          difference > 1) {
        fail("surround: the GPU's result differs from the CPU's by {} levels", difference);
      }
      const double kernel = kernels::time_on_gpu([&](int turn, kernels::CudaStream stream) {
        draw_on_gpu(buffers.inputs(turn), buffers.output(turn), Executor::cuda(stream));
      });
      const std::size_t bytes_up = views.size() * payload_bytes(views[0].format);
      row["kernel_us"] = kernel;
      // The map has five bytes for each of the view's four.
      row["share_of_memory_limit"] = copies_.device_copy(bytes_up + payload_bytes(format) * 9 / 4) / kernel;
      add_transfers(row, bytes_up, payload_bytes(format));
    }
  }
  if (!on_cpu_) return row;
  row["cpu_us"] = time_on_cpu([&] { draw(views, view.view(), Executor::cpu(&pool_)); });
  row["opencv_us"] = time_on_cpu(workload.opencv());
  return row;
}

Json Bench::time_link() {
  Json rows = Json::array();
  if constexpr (kernels::kHasCuda) {
    constexpr std::size_t kPixels = std::size_t{1920} * 1080;
    const std::array<std::tuple<const char*, std::size_t, std::size_t>, 3> jobs = {
        {{"1080p rgb up, rgba down", 3 * kPixels, 4 * kPixels},
         {"1080p nv12 up, rgba down", 3 * kPixels / 2, 4 * kPixels},
         {"surround", 4 * 960 * 640 * 3 / 2, 4 * 1200 * 1600}}};
    for (const auto& [name, up, down] : jobs)
      rows.push_back({{"name", name}, {"fps", 1e6 / copies_.both_ways(up, down)}});
  }
  return rows;
}

Json Bench::time_variants() {
  Json rows = Json::array();
  if constexpr (kernels::kHasCuda) {
    for (const auto& [operation, variant, time] : kernels::time_bilateral_variants())
      rows.push_back({{"name", operation}, {"variant", variant}, {"kernel_us", time}});
  }
  return rows;
}

Json Bench::time_sweep() {
  Json rows = Json::array();
  if constexpr (kernels::kHasCuda) {
    for (const Operation& operation : kernels::bilateral_sweep()) {
      // The CPU would take minutes over a wide window at full size.
      const Operation small =
          kernels::bilateral_operation({PixelFormat::rgba, 160, 140}, operation.settings.bilateral);
      require_same(small, scene_for(small));
      const double time = time_kernel(operation, inputs_of(operation));
      rows.push_back({{"diameter", operation.settings.bilateral.diameter},
                      {"kernel_us", time},
                      {"us_per_tap", time / tap_count(operation.settings.bilateral)}});
    }
  }
  return rows;
}

}  // namespace camlane::tools
