#pragma once

#include "kernels/image.hpp"

// Arithmetic on one packed RGBA word, red in the low byte, for both backends.
namespace camlane::kernels {

inline constexpr std::uint32_t kOpaque = 0xFF000000U;

CAMLANE_HOST_DEVICE constexpr int channel(std::uint32_t pixel, int index) {
  return static_cast<int>((pixel >> (8 * index)) & 0xFFU);
}

CAMLANE_HOST_DEVICE constexpr std::uint32_t pack_rgb(int red, int green, int blue) {
  return static_cast<std::uint32_t>(red | (green << 8) | (blue << 16)) | kOpaque;
}

CAMLANE_HOST_DEVICE constexpr int clamp_byte(int value) {
  const int positive = value > 0 ? value : 0;
  return positive < 255 ? positive : 255;
}

/// A pixel of an RGBA picture.
CAMLANE_HOST_DEVICE std::uint32_t& word_at(const Plane& picture, int x, int y) {
#ifdef __CUDA_ARCH__
  // One index of 32 bits takes half the instructions.
  return picture.row<std::uint32_t>(0)[y * (static_cast<unsigned>(picture.pitch) / 4) + x];
#else
  return picture.row<std::uint32_t>(y)[x];
#endif
}

/// From `a` at weight 0 to `b` at weight 256, two channels per multiplication.
CAMLANE_HOST_DEVICE std::uint32_t mix(std::uint32_t a, std::uint32_t b, std::uint32_t weight) {
  constexpr std::uint32_t kEven = 0x00FF00FFU;
  constexpr std::uint32_t kHalf = 0x00800080U;
  const std::uint32_t even = (a & kEven) * (256 - weight) + (b & kEven) * weight + kHalf;
  const std::uint32_t odd = ((a >> 8) & kEven) * (256 - weight) + ((b >> 8) & kEven) * weight + kHalf;
  return ((even >> 8) & kEven) | (odd & ~kEven);
}

/// Mirrors an index into [0, size) without repeating the edge, as OpenCV's default border does.
CAMLANE_HOST_DEVICE int reflect(int index, int size) {
  if (index >= 0 && index < size) return index;
  if (size == 1) return 0;
  const int period = 2 * size - 2;
  const int folded = (index < 0 ? -index : index) % period;
  return folded < size ? folded : period - folded;
}

/// Diagonal stripes that mark a place with no picture.
CAMLANE_HOST_DEVICE std::uint32_t hatch_pixel(int x, int y) {
  return ((x + y) & 31) < 8 ? pack_rgb(150, 110, 20) : pack_rgb(34, 34, 38);
}

}  // namespace camlane::kernels
