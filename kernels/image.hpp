#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#ifdef __CUDACC__
#define CAMLANE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define CAMLANE_HOST_DEVICE inline
#endif

namespace camlane::kernels {

/// A Bayer format has 8 bits a sample, and is named for the colours of its top left square, row by row.
enum class PixelFormat {
  rgba,
  rgb,
  bgr,
  bgrx,
  gray,
  nv12,
  i420,
  yuy2,
  uyvy,
  i422,
  i444,
  p010,
  bayer_rggb,
  bayer_bggr,
  bayer_grbg,
  bayer_gbrg
};
enum class Matrix { bt601, bt709, bt2020 };
enum class Range { limited, full };
enum class Memory { host, pinned, device };

/// How YUV values map to RGB. RGB and grey formats ignore it.
struct Color {
  Matrix matrix = Matrix::bt601;
  Range range = Range::limited;
  bool operator==(const Color&) const = default;
};

struct Size {
  int width = 0;
  int height = 0;
  bool operator==(const Size&) const = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  bool operator==(const Rect&) const = default;
};

struct ImageFormat {
  PixelFormat pixel = PixelFormat::rgba;
  int width = 0;
  int height = 0;
  Color color = {};
  [[nodiscard]] Size size() const { return {width, height}; }
  bool operator==(const ImageFormat&) const = default;
};

struct Plane {
  std::uint8_t* data = nullptr;
  /// An int keeps the GPU's address arithmetic short; a plane is under 2 GiB.
  int pitch = 0;

  template <class T = std::uint8_t>
  [[nodiscard]] CAMLANE_HOST_DEVICE T* row(int y) const {
    return reinterpret_cast<T*>(data + y * pitch);
  }
};

/// Pixels that someone else owns. Rows of four-byte formats start at multiples of four bytes.
struct ImageView {
  ImageFormat format;
  std::array<Plane, 3> planes = {};
  Memory memory = Memory::host;

  [[nodiscard]] int width() const { return format.width; }
  [[nodiscard]] int height() const { return format.height; }
  [[nodiscard]] const Plane& plane() const { return planes[0]; }
  [[nodiscard]] bool empty() const { return planes[0].data == nullptr; }
  [[nodiscard]] bool is_gray() const { return format.pixel == PixelFormat::gray; }
  /// Bytes per pixel of a grey or RGBA picture.
  [[nodiscard]] int channels() const { return is_gray() ? 1 : 4; }
  /// A part of a grey or RGBA picture.
  [[nodiscard]] ImageView region(const Rect& rect) const;
};

inline constexpr int kMaxImageSide = 16384;
inline constexpr std::array kBayerFormats = {PixelFormat::bayer_rggb, PixelFormat::bayer_bggr,
                                             PixelFormat::bayer_grbg, PixelFormat::bayer_gbrg};

/// The last may not be full.
CAMLANE_HOST_DEVICE constexpr int blocks_for(int items, int per_block) {
  return (items + per_block - 1) / per_block;
}

std::string_view name_of(PixelFormat pixel);
std::string_view name_of(Matrix matrix);
std::string_view name_of(Range range);
std::string to_string(Size size);
bool is_yuv(PixelFormat pixel);
bool is_bayer(PixelFormat pixel);
int plane_count(PixelFormat pixel);
/// The plane's bytes per row, and its rows.
Size plane_extent(const ImageFormat& format, int plane);
/// Bytes of pixels, without padding.
std::size_t payload_bytes(const ImageFormat& format);

/// The pools' layout: planes end to end, rows padded for vector access.
std::size_t layout_bytes(const ImageFormat& format);
ImageView lay_out(const ImageFormat& format, std::uint8_t* data, Memory memory);

/// What untagged video of this height is taken to be.
Color default_color(int height);
/// The largest centred rectangle in `frame` with the shape of `picture`.
Rect letterbox(Size picture, Size frame);

}  // namespace camlane::kernels
