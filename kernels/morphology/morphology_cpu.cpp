#include <algorithm>
#include <cstring>

#include "kernels/morphology/morphology.hpp"
#include "kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/morphology/morphology_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// `out[i]` becomes the extreme of `first[i + k * step]` for k under `terms`.
template <Morphology kKind>
HWY_INLINE void extremes(const std::uint8_t* first, int step, int terms, std::uint8_t* HWY_RESTRICT out,
                         int count) {
  const auto extreme = [](auto a, auto b)
                           HWY_ATTR { return kKind == Morphology::erode ? hn::Min(a, b) : hn::Max(a, b); };
  // Two vectors at a time, which may be the same one.
  const auto fill = [&](auto tag, int at, int also) HWY_ATTR {
    auto one = hn::LoadU(tag, first + at);
    auto other = hn::LoadU(tag, first + also);
#pragma GCC unroll 2
    for (const std::uint8_t* next = first + step; next != first + terms * step; next += step) {
      one = extreme(one, hn::LoadU(tag, next + at));
      other = extreme(other, hn::LoadU(tag, next + also));
    }
    hn::StoreU(one, tag, out + at);
    hn::StoreU(other, tag, out + also);
  };
  const hn::ScalableTag<std::uint8_t> bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  if (count < lanes) {
    for (int at = 0; at < count; ++at) fill(HWY_CAPPED(std::uint8_t, 1)(), at, at);
    return;
  }
  for (int at = 0; at < count; at += 2 * lanes)
    fill(bytes, std::min(at, count - lanes), std::min(at + lanes, count - lanes));
}

template <Morphology kKind>
void extreme_rows(const ImageView& in, const ImageView& out, int size, int begin, int end) {
  const int channels = in.channels();
  const int count = channels * in.width();
  const int padded = count + channels * size;
  auto* columns = scratch<std::uint8_t>(padded);
  // The margins hold the value that never wins.
  std::memset(columns, kKind == Morphology::erode ? 255 : 0, padded);
  for (int y = begin; y < end; ++y) {
    const int top = std::max(y - size / 2, 0);
    const int rows = std::min(y - size / 2 + size, in.height()) - top;
    extremes<kKind>(in.plane().row(top), in.plane().pitch, rows, columns + channels * (size / 2), count);
    extremes<kKind>(columns, channels, size, out.plane().row(y), count);
  }
}

void morphology_rows(const ImageView& in, const ImageView& out, Morphology kind, int size, int begin,
                     int end) {
  const auto rows =
      kind == Morphology::erode ? extreme_rows<Morphology::erode> : extreme_rows<Morphology::dilate>;
  rows(in, out, size, begin, end);
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(morphology_rows);

void morphology(const ImageView& in, const ImageView& out, Morphology kind, int size, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::morphology(in, out, kind, size, on.stream))
  on.for_bands(in.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(morphology_rows)(in, out, kind, size, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
