#include "kernels/image.hpp"

#include <algorithm>
#include <cmath>

namespace camlane::kernels {
namespace {

std::size_t padded_pitch(int row_bytes) {
  constexpr std::size_t kAlignment = 64;
  return (static_cast<std::size_t>(row_bytes) + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace

ImageView ImageView::region(const Rect& rect) const {
  ImageView part = *this;
  part.format.width = rect.width;
  part.format.height = rect.height;
  part.planes[0].data = plane().row(rect.y) + rect.x * channels();
  return part;
}

std::string_view name_of(PixelFormat pixel) {
  constexpr std::array<std::string_view, 16> kNames = {
      "rgba", "rgb",  "bgr",  "bgrx", "gray",       "nv12",       "i420",       "yuy2",
      "uyvy", "i422", "i444", "p010", "bayer-rggb", "bayer-bggr", "bayer-grbg", "bayer-gbrg"};
  return kNames.at(static_cast<std::size_t>(pixel));
}

std::string_view name_of(Matrix matrix) {
  constexpr std::array<std::string_view, 3> kNames = {"bt601", "bt709", "bt2020"};
  return kNames.at(static_cast<std::size_t>(matrix));
}

std::string_view name_of(Range range) { return range == Range::full ? "full" : "limited"; }

std::string to_string(Size size) { return std::to_string(size.width) + "x" + std::to_string(size.height); }

bool is_yuv(PixelFormat pixel) { return pixel >= PixelFormat::nv12 && pixel <= PixelFormat::p010; }

bool is_bayer(PixelFormat pixel) {
  return pixel >= PixelFormat::bayer_rggb && pixel <= PixelFormat::bayer_gbrg;
}

int plane_count(PixelFormat pixel) {
  switch (pixel) {
    case PixelFormat::nv12:
    case PixelFormat::p010: return 2;
    case PixelFormat::i420:
    case PixelFormat::i422:
    case PixelFormat::i444: return 3;
    default: return 1;
  }
}

Size plane_extent(const ImageFormat& format, int plane) {
  const Size full = format.size();
  const Size half = {(full.width + 1) / 2, (full.height + 1) / 2};
  switch (format.pixel) {
    case PixelFormat::rgba:
    case PixelFormat::bgrx: return {4 * full.width, full.height};
    case PixelFormat::rgb:
    case PixelFormat::bgr: return {3 * full.width, full.height};
    case PixelFormat::yuy2:
    case PixelFormat::uyvy: return {4 * half.width, full.height};
    case PixelFormat::nv12: return plane == 0 ? full : Size{2 * half.width, half.height};
    case PixelFormat::i420: return plane == 0 ? full : half;
    case PixelFormat::i422: return plane == 0 ? full : Size{half.width, full.height};
    case PixelFormat::p010:
      return plane == 0 ? Size{2 * full.width, full.height} : Size{4 * half.width, half.height};
    default: return full;
  }
}

std::size_t payload_bytes(const ImageFormat& format) {
  std::size_t bytes = 0;
  for (int plane = 0; plane < plane_count(format.pixel); ++plane) {
    const Size extent = plane_extent(format, plane);
    bytes += static_cast<std::size_t>(extent.width) * extent.height;
  }
  return bytes;
}

std::size_t layout_bytes(const ImageFormat& format) {
  std::size_t bytes = 0;
  for (int plane = 0; plane < plane_count(format.pixel); ++plane) {
    const Size extent = plane_extent(format, plane);
    bytes += padded_pitch(extent.width) * extent.height;
  }
  return bytes;
}

ImageView lay_out(const ImageFormat& format, std::uint8_t* data, Memory memory) {
  ImageView view{format, {}, memory};
  for (int plane = 0; plane < plane_count(format.pixel); ++plane) {
    const Size extent = plane_extent(format, plane);
    view.planes[plane] = {data, static_cast<int>(padded_pitch(extent.width))};
    data = view.planes[plane].row(extent.height);
  }
  return view;
}

Color default_color(int height) { return {height > 576 ? Matrix::bt709 : Matrix::bt601, Range::limited}; }

Rect letterbox(Size picture, Size frame) {
  const double scale = std::min(1.0 * frame.width / picture.width, 1.0 * frame.height / picture.height);
  const int width = std::clamp(static_cast<int>(std::lround(picture.width * scale)), 1, frame.width);
  const int height = std::clamp(static_cast<int>(std::lround(picture.height * scale)), 1, frame.height);
  return {(frame.width - width) / 2, (frame.height - height) / 2, width, height};
}

}  // namespace camlane::kernels
