#include "kernels/check/picture.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>
#include <random>

#include "kernels/pixel.hpp"

#if CAMLANE_HAS_CUDA
#include "kernels/cuda_check.hpp"
#endif

namespace camlane::kernels {
namespace {

constexpr std::uint8_t kPaddingMarker = 0xA5;

std::shared_ptr<std::uint8_t> allocate_marked(std::size_t bytes, [[maybe_unused]] Memory memory) {
  void* data = nullptr;
#if CAMLANE_HAS_CUDA
  if (memory != Memory::host) {
    const bool on_device = memory == Memory::device;
    check_cuda(on_device ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes), "allocating a picture");
    std::shared_ptr<std::uint8_t> owner(static_cast<std::uint8_t*>(data),
                                        on_device ? cudaFree : cudaFreeHost);
    check_cuda(cudaMemset(data, kPaddingMarker, bytes), "clearing a picture");
    check_cuda(cudaDeviceSynchronize(), "clearing a picture");
    return owner;
  }
#endif
  constexpr std::align_val_t kAlignment{64};
  data = std::memset(operator new(bytes, kAlignment), kPaddingMarker, bytes);
  return {static_cast<std::uint8_t*>(data), [](void* memory) { operator delete(memory, kAlignment); }};
}

template <class Body>
void for_each_row(const ImageView& view, const Body& body) {
  for (int plane = 0; plane < plane_count(view.format.pixel); ++plane) {
    const Size extent = plane_extent(view.format, plane);
    for (int y = 0; y < extent.height; ++y) body(plane, y, view.planes[plane].row(y), extent.width);
  }
}

}  // namespace

Picture::Picture(const ImageFormat& format, Memory memory, bool tight)
    : tight_(tight), view_{format, {}, memory} {
  const int padding = format.pixel == PixelFormat::rgba || format.pixel == PixelFormat::p010 ? 4 : 1;
  std::array<std::size_t, 3> offsets = {};
  for (int plane = 0; plane < plane_count(format.pixel); ++plane) {
    const Size extent = plane_extent(format, plane);
    offsets[plane] = bytes_;
    view_.planes[plane].pitch = extent.width + padding;
    bytes_ += static_cast<std::size_t>(extent.width + padding) * extent.height;
  }
  if (!tight) bytes_ = layout_bytes(format);
  data_ = allocate_marked(bytes_, memory);
  for (int plane = 0; plane < plane_count(format.pixel); ++plane)
    view_.planes[plane].data = data_.get() + offsets[plane];
  if (!tight) view_ = lay_out(format, data_.get(), memory);
}

Picture Picture::copy_to(Memory memory) const {
  Picture result(view_.format, memory, tight_);
#if CAMLANE_HAS_CUDA
  if (memory != Memory::host || view_.memory != Memory::host) {
    check_cuda(cudaDeviceSynchronize(), "finishing a kernel");
    check_cuda(cudaMemcpy(result.data_.get(), data_.get(), bytes_, cudaMemcpyDefault), "copying a picture");
    check_cuda(cudaDeviceSynchronize(), "copying a picture");
    return result;
  }
#endif
  std::memcpy(result.data_.get(), data_.get(), bytes_);
  return result;
}

void Picture::fill_with_noise(std::uint32_t seed) {
  std::mt19937_64 random(seed + 1);
  for_each_row(view_, [&](int, int, std::uint8_t* row, int count) {
    for (int at = 0; at < count; at += 8) {
      const std::uint64_t bytes = random();
      std::memcpy(row + at, &bytes, std::min(8, count - at));
    }
  });
}

void Picture::fill_with_scene(std::uint32_t seed) {
  std::minstd_rand random(seed + 1);
  const int channels = std::max(1, plane_extent(view_.format, 0).width / view_.width());
  for_each_row(view_, [&](int, int y, std::uint8_t* row, int count) {
    for (int i = 0; i < count; ++i) {
      const int x = i / channels;
      const int patch = (x / 37 * 7 + y / 23 * 13 + static_cast<int>(seed)) * (29 + 12 * (i % channels));
      row[i] = clamp_byte(patch % 290 - 30 + (x + y) % 64 / 2 + static_cast<int>(random() >> 12) % 9);
    }
  });
}

bool Picture::padding_is_intact() const {
  bool intact = true;
  for_each_row(view_, [&](int plane, int, const std::uint8_t* row, int count) {
    intact &= std::all_of(row + count, row + view_.planes[plane].pitch,
                          [](std::uint8_t byte) { return byte == kPaddingMarker; });
  });
  return intact;
}

int max_difference(const ImageView& a, const ImageView& b) {
  int largest = 0;
  for_each_row(a, [&](int plane, int y, const std::uint8_t* row, int count) {
    const std::uint8_t* other = b.planes[plane].row(y);
    for (int i = 0; i < count; ++i) largest = std::max(largest, std::abs(row[i] - other[i]));
  });
  return largest;
}

int difference_of_most(const ImageView& a, const ImageView& b, int percent) {
  std::array<std::size_t, 256> counts = {};
  for_each_row(a, [&](int plane, int y, const std::uint8_t* row, int count) {
    const std::uint8_t* other = b.planes[plane].row(y);
    for (int i = 0; i < count; ++i) ++counts[std::abs(row[i] - other[i])];
  });
  int level = 255;
  for (std::size_t worse = counts[level]; level > 0 && worse <= payload_bytes(a.format) * percent / 100;
       worse += counts[level])
    --level;
  return level;
}

bool has_gpu() {
#if CAMLANE_HAS_CUDA
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count > 0;
  static_cast<void>(cudaGetLastError());
#endif
  return false;
}

}  // namespace camlane::kernels
