#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "kernels/check/picture.hpp"

// What the references share.
namespace camlane::kernels {

using Values = std::array<double, 4>;

inline constexpr Values kBlackValues = {0, 0, 0, 255};

std::uint8_t to_byte(double value);
/// A grey or RGBA pixel, with the edge repeated outside the picture.
Values value_at(const ImageView& view, int x, int y);
void add_scaled(Values& sum, const Values& values, double weight);
/// From `a` at share 0 to `b` at share 1.
Values between(const Values& a, const Values& b, double share);
/// Bilinear, from the four whole places around.
Values interpolate(double x, double y, const std::function<Values(int x, int y)>& value);
/// The stripes that mark a place with no picture.
Values hatch_at(int x, int y);

/// Writes every pixel of a grey or RGBA picture.
void paint(const ImageView& out, const std::function<Values(int x, int y)>& value);

/// The two formats that filters take.
std::array<ImageFormat, 2> rgba_and_gray(Size size);
/// The start of an operation's name: "erode", or "erode gray".
std::string name_for(const std::string& stage, const ImageFormat& in);

/// Any array as a picture of one row, for `Operation::tables`.
template <class Entry>
Picture as_table(const std::vector<Entry>& entries) {
  const std::size_t bytes = entries.size() * sizeof(Entry);
  Picture table({PixelFormat::gray, static_cast<int>(bytes), 1});
  std::memcpy(table.view().plane().data, entries.data(), bytes);
  return table;
}

}  // namespace camlane::kernels
