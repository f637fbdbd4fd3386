#include "kernels/convert/convert.hpp"
#include "kernels/convert/yuv.hpp"
#include "kernels/demosaic/demosaic.hpp"
#include "kernels/launch.cuh"

namespace camlane::kernels::cuda {
namespace {

template <PixelFormat kFormat>
struct FromRgb {
  Plane in;

  __device__ Quad operator()(int x, int y, int count) const {
    Quad quad;
    if constexpr (kFormat == PixelFormat::rgb || kFormat == PixelFormat::bgr) {
      const Words<3> words = load_words<3>(in.row(y) + 3 * x, 3 * count);
      quad = {words[0], __byte_perm(words[0], words[1], kBytes<3, 4, 5>),
              __byte_perm(words[1], words[2], kBytes<2, 3, 4>), words[2] >> 8};
    } else {
      quad = load_quad < kFormat == PixelFormat::gray ? 1 : 4 > (in, x, y, count);
    }
    constexpr unsigned kOrder = kFormat == PixelFormat::rgb    ? kColorsThenAlpha
                                : kFormat == PixelFormat::gray ? kBytes<0, 0, 0, 7>
                                                               : kBytes<2, 1, 0, 7>;
#pragma unroll
    for (std::uint32_t& pixel : quad) pixel = __byte_perm(pixel, kOpaque, kOrder);
    return quad;
  }
};

template <PixelFormat kFormat>
struct FromYuv {
  std::array<Plane, 3> in;
  YuvToRgb rgb;

  __device__ Quad operator()(int x, int y, int count) const {
    const int pairs = (count + 1) / 2;
    Quad quad;
    if constexpr (kFormat == PixelFormat::yuy2 || kFormat == PixelFormat::uyvy) {
      constexpr int kLuma = kFormat == PixelFormat::yuy2 ? 0 : 1;
      const Words<2> words = load_words<2>(in[0].row(y) + 2 * x, 4 * pairs);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const std::uint32_t word = words[i / 2];
        quad[i] = rgb(channel(word, kLuma + 2 * (i % 2)), channel(word, 1 - kLuma), channel(word, 3 - kLuma));
      }
    } else if constexpr (kFormat == PixelFormat::p010) {
      const Words<2> luma = load_words<2>(in[0].row(y) + 2 * x, 2 * count);
      const Words<2> chroma = load_words<2>(in[1].row(y / 2) + 2 * x, 4 * pairs);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        quad[i] =
            rgb((luma[i / 2] >> (6 + 16 * (i % 2))) & 1023, (chroma[i / 2] >> 6) & 1023, chroma[i / 2] >> 22);
      }
    } else if constexpr (kFormat == PixelFormat::nv12) {
      const std::uint32_t luma = load_words<1>(in[0].row(y) + x, count)[0];
      const std::uint32_t chroma = load_words<1>(in[1].row(y / 2) + x, 2 * pairs)[0];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        quad[i] = rgb(channel(luma, i), channel(chroma, i & 2), channel(chroma, i | 1));
    } else {
      const std::uint32_t luma = load_words<1>(in[0].row(y) + x, count)[0];
      const int chroma_y = kFormat == PixelFormat::i420 ? y / 2 : y;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int chroma_x = (x + min(i, count - 1)) / (kFormat == PixelFormat::i444 ? 1 : 2);
        quad[i] = rgb(channel(luma, i), load_pixel<1>(in[1], chroma_x, chroma_y),
                      load_pixel<1>(in[2], chroma_x, chroma_y));
      }
    }
    return quad;
  }
};

struct GrayQuad {
  Plane in;

  __device__ Quad operator()(int x, int y, int count) const {
    Quad quad = load_quad<4>(in, x, y, count);
#pragma unroll
    for (std::uint32_t& pixel : quad) pixel = gray_of(pixel);
    return quad;
  }
};

__global__ void __launch_bounds__(256)
    yuv420_kernel(Plane in, Size in_size, std::array<Plane, 3> out, RgbToYuv yuv) {
  const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int y = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= in_size.width || y >= in_size.height) return;
  const int count = min(4, in_size.width - x);
  const int padded_count = (count + 1) & ~1;
  std::array<Quad, 2> rows = {load_quad<4>(in, x, y, count),
                              load_quad<4>(in, x, min(y + 1, in_size.height - 1), count)};
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    Quad& quad = rows[row];
    if (count == 1) quad[1] = quad[0];
    if (count == 3) quad[3] = quad[2];
    Quad luma;
#pragma unroll
    for (int i = 0; i < 4; ++i) luma[i] = yuv.luma(quad[i]);
    store_quad<1>(out[0], x, y + row, padded_count, luma);
  }
  const std::uint32_t chroma =
      __byte_perm(yuv.chroma(rows[0][0], rows[0][1], rows[1][0], rows[1][1]),
                  yuv.chroma(rows[0][2], rows[0][3], rows[1][2], rows[1][3]), kLowHalves);
  if (out[2].data == nullptr) {
    store_word(out[1].row(y / 2) + x, chroma, padded_count);
  } else {
    store_word(out[1].row(y / 2) + x / 2, __byte_perm(chroma, 0, kBytes<0, 2>), padded_count / 2);
    store_word(out[2].row(y / 2) + x / 2, __byte_perm(chroma, 0, kBytes<1, 3>), padded_count / 2);
  }
}

template <PixelFormat kFormat>
void from_rgb(const ImageView& in, const ImageView& out, CudaStream stream) {
  launch_quads<4>(FromRgb<kFormat>{in.plane()}, out, stream);
}

template <PixelFormat kFormat>
void from_yuv(const ImageView& in, const ImageView& out, CudaStream stream) {
  const YuvToRgb rgb(in.format.color, kFormat == PixelFormat::p010 ? 2 : 0);
  launch_quads<4>(FromYuv<kFormat>{in.planes, rgb}, out, stream);
}

}  // namespace

void to_rgba(const ImageView& in, const ImageView& out, CudaStream stream) {
  switch (in.format.pixel) {
    case PixelFormat::rgb: return from_rgb<PixelFormat::rgb>(in, out, stream);
    case PixelFormat::bgr: return from_rgb<PixelFormat::bgr>(in, out, stream);
    case PixelFormat::bgrx: return from_rgb<PixelFormat::bgrx>(in, out, stream);
    case PixelFormat::gray: return from_rgb<PixelFormat::gray>(in, out, stream);
    case PixelFormat::nv12: return from_yuv<PixelFormat::nv12>(in, out, stream);
    case PixelFormat::i420: return from_yuv<PixelFormat::i420>(in, out, stream);
    case PixelFormat::yuy2: return from_yuv<PixelFormat::yuy2>(in, out, stream);
    case PixelFormat::uyvy: return from_yuv<PixelFormat::uyvy>(in, out, stream);
    case PixelFormat::i422: return from_yuv<PixelFormat::i422>(in, out, stream);
    case PixelFormat::i444: return from_yuv<PixelFormat::i444>(in, out, stream);
    case PixelFormat::p010: return from_yuv<PixelFormat::p010>(in, out, stream);
    case PixelFormat::bayer_rggb:
    case PixelFormat::bayer_bggr:
    case PixelFormat::bayer_grbg:
    case PixelFormat::bayer_gbrg: return demosaic(in, out, stream);
    case PixelFormat::rgba: throw std::logic_error("RGBA is copied, not converted");
  }
}

void to_yuv420(const ImageView& in, const ImageView& out, CudaStream stream) {
  launch(yuv420_kernel, dim3(blocks_for(in.width(), 128), blocks_for(in.height(), 16)), dim3(32, 8), 0,
         stream, in.plane(), in.format.size(), out.planes, RgbToYuv(out.format.color));
}

void to_gray(const ImageView& in, const ImageView& out, CudaStream stream) {
  launch_quads<1>(GrayQuad{in.plane()}, out, stream);
}

}  // namespace camlane::kernels::cuda
