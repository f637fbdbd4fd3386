#pragma once

#include "kernels/image.hpp"

// For kernels that paint a list of things over a copy of a picture. The list travels in the kernel's
// parameters, a page for each launch, so it needs no memory of its own and has no limit.
namespace camlane::kernels {

inline constexpr int kLayersInPage = 64;

/// A rectangle that the GPU reads in one load. `right` and `bottom` are just outside it.
struct alignas(8) Bounds {
  std::int16_t left = 0;
  std::int16_t top = 0;
  std::int16_t right = 0;
  std::int16_t bottom = 0;

  [[nodiscard]] CAMLANE_HOST_DEVICE int height() const { return bottom - top; }
  [[nodiscard]] CAMLANE_HOST_DEVICE bool holds(int x, int y) const {
    return x >= left && x < right && y >= top && y < bottom;
  }
  [[nodiscard]] CAMLANE_HOST_DEVICE bool meets(const Rect& rect) const {
    return rect.x < right && rect.x + rect.width > left && rect.y < bottom && rect.y + rect.height > top;
  }
};

inline Bounds bounds_of(const Rect& rect) {
  return {static_cast<std::int16_t>(rect.x), static_cast<std::int16_t>(rect.y),
          static_cast<std::int16_t>(rect.x + rect.width), static_cast<std::int16_t>(rect.y + rect.height)};
}

}  // namespace camlane::kernels
