#pragma once

#include "kernels/pixel.hpp"

// The arithmetic of bilinear demosaicing, for both backends.
namespace camlane::kernels {

/// Which rows have red, and where green is. Each row has green at every other place.
struct BayerPattern {
  explicit BayerPattern(PixelFormat pixel)
      : red_row(pixel == PixelFormat::bayer_rggb || pixel == PixelFormat::bayer_grbg ? 0 : 1),
        first_green(pixel == PixelFormat::bayer_grbg || pixel == PixelFormat::bayer_gbrg ? 0 : 1) {}

  [[nodiscard]] CAMLANE_HOST_DEVICE bool has_red(int y) const { return (y & 1) == red_row; }
  [[nodiscard]] CAMLANE_HOST_DEVICE bool is_green(int x, int y) const { return ((x + y) & 1) == first_green; }

  int red_row;
  /// In row 0.
  int first_green;
};

/// A sample, and the sums of its neighbours.
struct BayerSums {
  int centre;
  int left_and_right;
  int above_and_below;
  int corners;
};

/// The neighbours of a place in [0, size), as `reflect` gives them but with no division.
CAMLANE_HOST_DEVICE int neighbour_before(int index, int size) {
  if (index > 0) return index - 1;
  return size > 1 ? 1 : 0;
}

CAMLANE_HOST_DEVICE int neighbour_after(int index, int size) {
  if (index + 1 < size) return index + 1;
  return size > 1 ? size - 2 : 0;
}

CAMLANE_HOST_DEVICE std::uint32_t bayer_pixel(BayerSums sums, bool row_has_red, bool is_green) {
  const int green = is_green ? sums.centre : (sums.left_and_right + sums.above_and_below + 2) >> 2;
  const int of_this_row = is_green ? (sums.left_and_right + 1) >> 1 : sums.centre;
  const int of_other_rows = is_green ? (sums.above_and_below + 1) >> 1 : (sums.corners + 2) >> 2;
  return row_has_red ? pack_rgb(of_this_row, green, of_other_rows)
                     : pack_rgb(of_other_rows, green, of_this_row);
}

}  // namespace camlane::kernels
