#include <algorithm>

#include "kernels/stats/stats.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stats/stats_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {

template <class Pixel>
StatsPart sum_rows(const ImageView& in, int begin, int end) {
  constexpr std::uint32_t kSpread = sizeof(Pixel) == 1 ? 0x010101U : 1U;
  const int width = in.width();
  Stats all;
  for (int y = begin; y < end; ++y) {
    const Pixel* from = in.plane().row<Pixel>(y);
    std::array<int, 3> sum = {};
    std::array<int, 3> low = all.min;
    std::array<int, 3> high = all.max;
    for (int x = 0; x < width; ++x) {
      for (int c = 0; c < 3; ++c) {
        const int value = channel(from[x] * kSpread, c);
        sum[c] += value;
        low[c] = value < low[c] ? value : low[c];
        high[c] = value > high[c] ? value : high[c];
      }
    }
    all = {{all.sum[0] + sum[0], all.sum[1] + sum[1], all.sum[2] + sum[2]}, low, high};
  }
  return {all.sum, pack_rgb(all.min[0], all.min[1], all.min[2]),
          pack_rgb(all.max[0], all.max[1], all.max[2])};
}

void stats_parts(const ImageView& in, StatsParts* parts, int begin, int end) {
  const int count = static_cast<int>(parts->size());
  const auto sum = in.is_gray() ? sum_rows<std::uint8_t> : sum_rows<std::uint32_t>;
  for (int part = begin; part < end; ++part)
    (*parts)[part] = sum(in, in.height() * part / count, in.height() * (part + 1) / count);
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(stats_parts);

void stats(const ImageView& in, StatsParts* parts, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::stats(in, parts, on.stream))
  on.for_bands(static_cast<int>(parts->size()), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(stats_parts)(in, parts, begin, end);
  });
}

Stats total(const StatsParts& parts) {
  Stats all;
  for (const StatsPart& part : parts) {
    for (int c = 0; c < 3; ++c) {
      all.sum[c] += part.sum[c];
      all.min[c] = std::min(all.min[c], channel(part.min, c));
      all.max[c] = std::max(all.max[c], channel(part.max, c));
    }
  }
  return all;
}

}  // namespace camlane::kernels
#endif
