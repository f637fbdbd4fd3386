#include <algorithm>
#include <span>

#include "kernels/simd.hpp"
#include "kernels/surround/sampling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/surround/surround_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Gains in 8.8 fixed point.
using FixedGains = std::array<std::array<int, 3>, kMaxRigCameras>;

/// Short enough that a stretch's working rows stay in the first-level cache.
constexpr int kStretch = 512;

/// How many items from the first have its `kind`.
template <class Item, class Kind>
HWY_INLINE int run_length(const Item* items, int count, const Kind& kind) {
  constexpr int kBlock = 32;
  const Item first = kind(items[0]);
  int length = 0;
  for (; length + kBlock <= count; length += kBlock) {
    Item differences = 0;
#pragma GCC unroll 1
    for (int i = 0; i < kBlock; ++i) differences |= kind(items[length + i]) ^ first;
    if (differences != 0) break;
  }
  while (length < count && kind(items[length]) == first) ++length;
  return length;
}

/// Samples one camera and applies its gain. In three passes, since gather instructions are slower than
/// loads.
void shade_run(const RigPicture picture, const std::array<int, 3> gain, const Spot* spots,
               std::uint32_t* HWY_RESTRICT out, int count) {
  std::array<int, kStretch> offsets;
  std::array<std::uint32_t, kStretch> across;
  std::array<std::uint32_t, kStretch> down;
  for (int i = 0; i < count; ++i) {
    const int x = spot_x(spots[i], picture.size.width);
    const int y = spot_y(spots[i], picture.size.height);
    offsets[i] = (y >> 8) * static_cast<int>(picture.plane.pitch) + 4 * (x >> 8);
    across[i] = x & 255;
    down[i] = y & 255;
  }
  std::array<std::uint32_t, 2 * kStretch> upper;
  std::array<std::uint32_t, 2 * kStretch> lower;
#pragma GCC unroll 4
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const std::uint8_t* pair = picture.plane.data + read_alone(offsets[i]);
    std::memcpy(&upper[2 * i], pair, 8);
    std::memcpy(&lower[2 * i], pair + picture.plane.pitch, 8);
  }
  std::ptrdiff_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  // The same arithmetic as below, two channels to a word in 16-bit lanes.
  const hn::ScalableTag<std::uint32_t> words;
  const hn::ScalableTag<std::uint16_t> shorts;
  const auto twice = [&](auto low)
                         HWY_ATTR { return hn::BitCast(shorts, hn::Or(low, hn::ShiftLeft<16>(low))); };
  const auto blend = [&](auto a, auto b, auto weight) HWY_ATTR {
    return hn::ShiftRight<8>(
        hn::Add(hn::Add(hn::Mul(a, hn::Sub(hn::Set(shorts, 256), weight)), hn::Mul(b, weight)),
                hn::Set(shorts, 128)));
  };
  for (const auto lanes = static_cast<int>(hn::Lanes(words)); i + lanes <= count; i += lanes) {
    const auto x = twice(hn::LoadU(words, &across[i]));
    const auto y = twice(hn::LoadU(words, &down[i]));
    const auto channels = [&](const auto& pick, int first_gain, int second_gain) HWY_ATTR {
      const auto row = [&](const std::uint32_t* pairs) HWY_ATTR {
        const auto low = hn::LoadU(words, pairs);
        const auto high = hn::LoadU(words, pairs + lanes);
        return blend(pick(hn::BitCast(shorts, hn::ConcatEven(words, high, low))),
                     pick(hn::BitCast(shorts, hn::ConcatOdd(words, high, low))), x);
      };
      const auto doubled_gains = hn::BitCast(shorts, hn::Set(words, 2 * (first_gain | second_gain << 16)));
      const auto doubled =
          hn::MulHigh(hn::ShiftLeft<8>(blend(row(&upper[2 * i]), row(&lower[2 * i]), y)), doubled_gains);
      return hn::Min(hn::AverageRound(doubled, hn::Zero(shorts)), hn::Set(shorts, 255));
    };
    const auto red_blue =
        channels([&](auto bytes) HWY_ATTR { return hn::And(bytes, hn::Set(shorts, 255)); }, gain[0], gain[2]);
    const auto green = channels([](auto bytes) HWY_ATTR { return hn::ShiftRight<8>(bytes); }, gain[1], 0);
    const auto pixels =
        hn::Or(hn::BitCast(words, hn::Or(red_blue, hn::ShiftLeft<8>(green))), hn::Set(words, kOpaque));
    hn::StoreU(hn::IfThenZeroElse(hn::Eq(hn::LoadU(words, spots + i), hn::Set(words, kNoSpot)), pixels),
               words, out + i);
  }
#endif
  for (; i < count; ++i) {
    const std::uint32_t pixel = mix(mix(upper[2 * i], upper[2 * i + 1], across[i]),
                                    mix(lower[2 * i], lower[2 * i + 1], across[i]), down[i]);
    const auto scaled = [&](int c) { return std::min((channel(pixel, c) * gain[c] + 128) >> 8, 255); };
    out[i] = pack_rgb(scaled(0), scaled(1), scaled(2)) & (spots[i] == kNoSpot ? 0 : ~0U);
  }
}

/// Leaves 0 where no camera sees the spot, and returns whether there is no such place.
bool shade(const SurroundJob& job, const FixedGains& gains, const Spot* spots, std::uint32_t* out,
           int count) {
  for (int at = 0, length = 0; at < count; at += length) {
    length = run_length(spots + at, count - at, [](Spot spot) { return spot >> 29; });
    const int camera = camera_of(spots[at]);
    if (job.cameras[camera].plane.data != nullptr) {
      shade_run(job.cameras[camera], gains[camera], spots + at, out + at, length);
    } else {
      std::fill_n(out + at, length, 0);
    }
  }
  std::uint32_t common = kOpaque;
  for (int i = 0; i < count; ++i) common &= out[i];
  return common != 0;
}

/// Draws pixels of one row that are all painted, all blended, or all of one camera each.
void draw_stretch(const SurroundJob& job, const FixedGains& gains, int index, int x, int y,
                  std::uint32_t* HWY_RESTRICT out, int count) {
  const std::uint8_t* blends = job.map.blend + index;
  if (blends[0] == kPainted) {
    std::copy_n(job.map.first + index, count, out);
    return;
  }
  if (shade(job, gains, job.map.first + index, out, count) && blends[0] == 0) return;
  std::array<std::uint32_t, kStretch> seconds;
  shade(job, gains, job.map.second + index, seconds.data(), count);
  for (int i = 0; i < count; ++i) {
    const std::uint32_t blend = blends[i];
    const std::uint32_t share = out[i] == 0 ? 256 : blend;
    const std::uint32_t mixed = mix(out[i], seconds[i], seconds[i] == 0 ? 0 : share);
    out[i] = mixed | (mixed == 0 ? hatch_pixel(x + i, y) : 0);
  }
}

void surround_rows(const SurroundJob& job, const ImageView& out, int begin, int end) {
  FixedGains gains;
  for (int camera = 0; camera < kMaxRigCameras; ++camera) {
    for (int c = 0; c < 3; ++c)
      gains[camera][c] = static_cast<int>(std::lround(256 * (*job.gains)[camera].rgb[c]));
  }
  const auto kind_of = [](std::uint8_t blend) -> std::uint8_t {
    return (blend == 0 ? 1 : 0) | (blend == kPainted ? 2 : 0);
  };
  const int width = out.width();
  for (int y = begin; y < end; ++y) {
    for (int x = 0, length = 0; x < width; x += length) {
      length = run_length(job.map.blend + y * width + x, std::min(width - x, kStretch), kind_of);
      draw_stretch(job, gains, y * width + x, x, y, out.plane().row<std::uint32_t>(y) + x, length);
    }
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(surround_rows);

namespace {

OverlapSums overlap_sums(const SurroundJob& job) {
  OverlapSums sums = {};
  for (const OverlapPatch& patch : std::span(job.map.patches, job.map.patch_count)) {
    if (!is_seen(job, patch)) continue;
    const int one = camera_of(patch.first[0]);
    const int other = camera_of(patch.second[0]);
    for (int spot = 0; spot < OverlapPatch::kSpots; ++spot) {
      const auto [in_one, in_other] = measure_spot(job, patch, spot);
      for (int c = 0; c < 4; ++c) {
        sums[one][other][c] += channel(in_one, c);
        sums[other][one][c] += channel(in_other, c);
      }
    }
  }
  return sums;
}

void measure_gains(const SurroundJob& job) {
  const OverlapSums sums = overlap_sums(job);
  std::array<std::array<float, kMaxRigCameras>, 3> all_logs = {};
  float lowest = 0;
  for (int color = 0; color < 3; ++color) {
    std::array<GainEquation, kMaxRigCameras> equations;
    for (int camera = 0; camera < kMaxRigCameras; ++camera)
      equations[camera] = GainEquation(sums, camera, color);
    std::array<float, kMaxRigCameras>& logs = all_logs[color];
    for (int step = 0; step < GainEquation::kSteps; ++step) {
      const auto before = logs;
      for (int camera = 0; camera < kMaxRigCameras; ++camera) {
        logs[camera] = equations[camera].step(before[camera], [&](int other) { return before[other]; });
      }
    }
    lowest = std::min(lowest, *std::min_element(logs.begin(), logs.end()));
  }
  for (int color = 0; color < 3; ++color) {
    for (int camera = 0; camera < kMaxRigCameras; ++camera)
      adapt_gain(job, camera, color, all_logs[color][camera], lowest);
  }
}

}  // namespace

void surround(const SurroundJob& job, const ImageView& out, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::surround(job, out, on.stream))
  on.for_bands(out.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(surround_rows)(job, out, begin, end);
  });
  if (job.next_gains != nullptr) measure_gains(job);
}

}  // namespace camlane::kernels
#endif
