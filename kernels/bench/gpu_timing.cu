#include <algorithm>
#include <chrono>

#include "kernels/bench/gpu_timing.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels {
namespace {

constexpr int kRotation = RotatingBuffers::kTurns;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

Owned<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return {stream, cudaStreamDestroy};
}

Owned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "making an event");
  return {event, cudaEventDestroy};
}

__global__ void hold_kernel(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void copy_kernel(const uint4* __restrict__ from, uint4* __restrict__ to, int words) {
  const int first = min(static_cast<int>(blockIdx.x * 512 + threadIdx.x), words - 1);
  const int second = min(first + 256, words - 1);
  const uint4 values[] = {from[first], from[second]};
  to[first] = values[0];
  to[second] = values[1];
}

double median(std::array<double, 5> values) {
  std::sort(values.begin(), values.end());
  return values[2];
}

constexpr int kPage = 4096;

std::size_t whole_pages(std::size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

Picture block_of(std::size_t bytes, Memory memory) {
  return Picture({PixelFormat::gray, kPage, static_cast<int>(whole_pages(bytes) / kPage)}, memory);
}

std::uint8_t* start_of(const Picture& picture) { return picture.view().plane().data; }

void copy_bytes(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "filling a buffer");
  check_cuda(cudaDeviceSynchronize(), "filling a buffer");
}

/// The one that is kept in that memory, or a new one if that is too small.
Picture noise_block(std::map<Memory, Picture>& kept, Memory memory, std::size_t bytes) {
  if (const auto found = kept.find(memory); found != kept.end() && found->second.bytes() >= bytes)
    return found->second;
  kept.erase(memory);
  const Picture block = block_of(bytes, memory);
  constexpr std::size_t kNoiseBytes = 1 << 20;
  Picture noise = block_of(std::min(bytes, kNoiseBytes), Memory::host);
  noise.fill_with_noise(1);
  copy_bytes(start_of(block), start_of(noise), noise.bytes());
  for (std::size_t filled = noise.bytes(); filled < block.bytes(); filled *= 2)
    copy_bytes(start_of(block) + filled, start_of(block), std::min(filled, block.bytes() - filled));
  return kept.emplace(memory, block).first->second;
}

std::size_t bytes_a_turn(const std::vector<Picture>& inputs, const ImageFormat& output) {
  std::size_t bytes = whole_pages(layout_bytes(output));
  for (const Picture& input : inputs) bytes += whole_pages(input.bytes());
  return bytes;
}

}  // namespace

double time_on_gpu(const Launch& call, bool held) {
  const auto stream = make_stream();
  const auto start = make_event();
  const auto end = make_event();
  int turn = 0;
  const auto batch = [&](int calls) {
    constexpr long long kCyclesPerLaunch = 30000;
    if (held) cuda::launch(hold_kernel, 1, 1, 0, stream.get(), kCyclesPerLaunch * calls);
    check_cuda(cudaEventRecord(start.get(), stream.get()), "recording an event");
    for (int i = 0; i < calls; ++i) call(turn++, stream.get());
    check_cuda(cudaEventRecord(end.get(), stream.get()), "recording an event");
    check_cuda(cudaEventSynchronize(end.get()), "running a benchmark");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "reading a time");
    return 1000.0 * milliseconds / calls;
  };
  batch(1);
  const int calls = std::clamp(static_cast<int>(4000 / batch(1)), 1, 8 * kRotation);
  std::array<double, 5> times = {};
  for (double& time : times) time = batch(calls);
  return median(times);
}

RotatingBuffers::RotatingBuffers(const std::vector<Picture>& inputs, const ImageFormat& output)
    : block_(block_of(kRotation * bytes_a_turn(inputs, output), Memory::device)), inputs_(kRotation) {
  std::uint8_t* next = start_of(block_);
  const auto take = [&](const ImageFormat& format) {
    const ImageView view = lay_out(format, next, Memory::device);
    next += whole_pages(layout_bytes(format));
    return view;
  };
  for (int turn = 0; turn < kRotation; ++turn) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ImageView& from = turn == 0 ? inputs[i].view() : inputs_[0][i];
      inputs_[turn].push_back(take(from.format));
      copy_bytes(inputs_[turn][i].plane().data, from.plane().data, inputs[i].bytes());
    }
    outputs_.push_back(take(output));
  }
}

double time_kernel(const Operation& operation, const std::vector<Picture>& inputs) {
  std::vector<Picture> with_tables = inputs;
  with_tables.insert(with_tables.end(), operation.tables.begin(), operation.tables.end());
  const RotatingBuffers buffers(with_tables, operation.out);
  return time_on_gpu([&](int turn, CudaStream stream) {
    operation.timed()(buffers.inputs(turn), buffers.output(turn), Executor::cuda(stream));
  });
}

Launch CopyTimer::copier(std::size_t bytes, Memory from, Memory to) {
  const int count = from == to ? kRotation : 4;
  const std::size_t stride = whole_pages(bytes);
  const Picture source = noise_block(sources_, from, count * stride);
  const Picture target = noise_block(targets_, to, count * stride);
  return [=](int turn, CudaStream stream) {
    const std::size_t offset = turn % count * stride;
    check_cuda(cudaMemcpyAsync(start_of(target) + offset, start_of(source) + offset, bytes, cudaMemcpyDefault,
                               stream),
               "copying");
  };
}

double CopyTimer::device_copy(std::size_t bytes_moved) {
  // cudaMemcpy is slow at some sizes, so a plain kernel competes with it.
  const int words = static_cast<int>(bytes_moved / 2 / sizeof(uint4)) + 1;
  const std::size_t stride = whole_pages(words * sizeof(uint4));
  const Picture source = noise_block(sources_, Memory::device, kRotation * stride);
  const Picture target = noise_block(targets_, Memory::device, kRotation * stride);
  const double by_kernel = time_on_gpu([&](int turn, CudaStream stream) {
    const std::size_t offset = turn % kRotation * stride;
    cuda::launch(copy_kernel, blocks_for(words, 512), 256, 0, stream,
                 reinterpret_cast<const uint4*>(start_of(source) + offset),
                 reinterpret_cast<uint4*>(start_of(target) + offset), words);
  });
  return std::min(by_kernel, transfer(bytes_moved / 2, Memory::device, Memory::device));
}

double CopyTimer::transfer(std::size_t bytes, Memory from, Memory to) {
  return time_on_gpu(copier(bytes, from, to), from != Memory::host && to != Memory::host);
}

double CopyTimer::both_ways(std::size_t bytes_up, std::size_t bytes_down) {
  const Launch up = copier(bytes_up, Memory::pinned, Memory::device);
  const Launch down = copier(bytes_down, Memory::device, Memory::pinned);
  const auto up_stream = make_stream();
  const auto down_stream = make_stream();
  constexpr int kPairs = 200;
  std::array<double, 5> times = {};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < kPairs; ++turn) {
      up(turn, up_stream.get());
      down(turn, down_stream.get());
    }
    check_cuda(cudaDeviceSynchronize(), "copying");
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kPairs;
  }
  return median(times);
}

}  // namespace camlane::kernels
