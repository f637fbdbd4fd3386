#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/image.hpp"

namespace camlane::kernels {

/// An owned picture for checks and benchmarks. Its padding holds a marker that shows stray writes.
class Picture {
 public:
  /// `tight` gives rows only the alignment that their pixels need, in place of the pools' layout.
  explicit Picture(const ImageFormat& format, Memory memory = Memory::host, bool tight = false);

  [[nodiscard]] const ImageView& view() const { return view_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// A copy, padding included.
  [[nodiscard]] Picture copy_to(Memory memory) const;

  // For pictures in host memory.
  void fill_with_noise(std::uint32_t seed);
  /// Gradients, edges and some noise, as a camera gives.
  void fill_with_scene(std::uint32_t seed);
  [[nodiscard]] bool padding_is_intact() const;

 private:
  bool tight_;
  std::size_t bytes_ = 0;
  std::shared_ptr<std::uint8_t> data_;
  ImageView view_;
};

/// The largest difference between any two bytes of two host pictures.
int max_difference(const ImageView& a, const ImageView& b);

/// The same without the worst `percent`, for a kernel in which rounding can tip a decision.
int difference_of_most(const ImageView& a, const ImageView& b, int percent);

/// Whether there is a GPU that kernels can run on.
bool has_gpu();

}  // namespace camlane::kernels
