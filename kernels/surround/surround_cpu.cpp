#include <algorithm>

#include "kernels/surround/sampling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/surround/surround_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Gains in 8.8 fixed point.
using FixedGains = std::array<std::array<int, 3>, kMaxRigCameras>;

template <class Ints, class Vector>
HWY_INLINE Vector mix_vectors(Ints ints, Vector a, Vector b, Vector weight) {
  const hn::RebindToUnsigned<Ints> words;
  const auto even = hn::Set(words, 0x00FF00FFU);
  const auto half = hn::Set(words, 0x00800080U);
  const auto of_b = hn::BitCast(words, weight);
  const auto of_a = hn::Sub(hn::Set(words, 256), of_b);
  const auto lanes = [&](auto x, auto y) HWY_ATTR {
    return hn::Add(hn::Add(hn::Mul(hn::And(x, even), of_a), hn::Mul(hn::And(y, even), of_b)), half);
  };
  const auto low = lanes(hn::BitCast(words, a), hn::BitCast(words, b));
  const auto high = lanes(hn::ShiftRight<8>(hn::BitCast(words, a)), hn::ShiftRight<8>(hn::BitCast(words, b)));
  return hn::BitCast(ints, hn::Or(hn::And(hn::ShiftRight<8>(low), even), hn::AndNot(even, high)));
}

/// A vector of spots in one camera, sampled and scaled by its gain.
template <class Ints>
HWY_INLINE auto shade_vector(Ints ints, const RigPicture& picture, const std::array<int, 3>& gain,
                             const Spot* at) {
  const auto set = [&](int value) HWY_ATTR { return hn::Set(ints, value); };
  const auto position = [&](auto scaled, int pixels) HWY_ATTR {
    return hn::Min(hn::Max(hn::Sub(scaled, set(128)), set(0)), set(pixels * 256 - 257));
  };
  const auto spots = hn::LoadU(ints, reinterpret_cast<const std::int32_t*>(at));
  const auto [width, height] = picture.size;
  const auto x = position(hn::ShiftRight<7>(hn::Mul(hn::And(spots, set(0x7FFF)), set(width))), width);
  const auto y = position(
      hn::ShiftRight<6>(hn::Mul(hn::And(hn::ShiftRight<15>(spots), set(0x3FFF)), set(height))), height);
  const auto index =
      hn::Add(hn::Mul(hn::ShiftRight<8>(y), set(picture.plane.pitch / 4)), hn::ShiftRight<8>(x));
  const auto row = [&](const std::int32_t* start) HWY_ATTR {
    return mix_vectors(ints, hn::GatherIndex(ints, start, index), hn::GatherIndex(ints, start + 1, index),
                       hn::And(x, set(255)));
  };
  const auto pixels = mix_vectors(ints, row(picture.plane.row<std::int32_t>(0)),
                                  row(picture.plane.row<std::int32_t>(1)), hn::And(y, set(255)));
  const auto scaled = [&](auto shifted, int by) HWY_ATTR {
    return hn::Min(hn::ShiftRight<8>(hn::Add(hn::Mul(hn::And(shifted, set(255)), set(by)), set(128))),
                   set(255));
  };
  return hn::Or(
      hn::Or(scaled(pixels, gain[0]), hn::ShiftLeft<8>(scaled(hn::ShiftRight<8>(pixels), gain[1]))),
      hn::Or(hn::ShiftLeft<16>(scaled(hn::ShiftRight<16>(pixels), gain[2])), set(static_cast<int>(kOpaque))));
}

HWY_INLINE bool is_one_seen_camera(const SurroundJob& job, const Spot* spots, int count) {
  Spot differences = 0;
  Spot largest = 0;
  for (int i = 0; i < count; ++i) {
    differences |= spots[i] ^ spots[0];
    largest = std::max(largest, spots[i]);
  }
  return camera_of(differences) == 0 && is_seen(job, largest);
}

/// Draws one vector of pixels if they all use the same cameras, as nearly all do.
HWY_INLINE bool draw_vector(const SurroundJob& job, const FixedGains& gains, int index, std::uint32_t* out) {
  const hn::ScalableTag<std::int32_t> ints;
  const int lanes = static_cast<int>(hn::Lanes(ints));
  const auto blends =
      hn::PromoteTo(ints, hn::LoadU(hn::Rebind<std::uint8_t, decltype(ints)>(), job.map.blend + index));
  const Spot* first = job.map.first + index;
  const Spot* second = job.map.second + index;
  const auto painted = hn::Eq(blends, hn::Set(ints, kPainted));
  if (hn::AllTrue(ints, painted)) {
    std::copy_n(first, lanes, out);
    return true;
  }
  if (!hn::AllFalse(ints, painted) || !is_one_seen_camera(job, first, lanes)) return false;
  auto pixels = shade_vector(ints, job.cameras[camera_of(*first)], gains[camera_of(*first)], first);
  if (!hn::AllTrue(ints, hn::Eq(blends, hn::Zero(ints)))) {
    if (!is_one_seen_camera(job, second, lanes)) return false;
    pixels = mix_vectors(
        ints, pixels, shade_vector(ints, job.cameras[camera_of(*second)], gains[camera_of(*second)], second),
        blends);
  }
  hn::StoreU(pixels, ints, reinterpret_cast<std::int32_t*>(out));
  return true;
}

void surround_rows(const SurroundJob& job, const ImageView& out, int begin, int end) {
  FixedGains gains;
  for (int camera = 0; camera < kMaxRigCameras; ++camera) {
    for (int c = 0; c < 3; ++c)
      gains[camera][c] = static_cast<int>(std::lround(256 * (*job.gains)[camera].rgb[c]));
  }
  const auto shade = [&](Spot spot) {
    const std::uint32_t pixel = sample(job.cameras[camera_of(spot)], spot);
    const auto scaled = [&](int c) {
      return std::min((channel(pixel, c) * gains[camera_of(spot)][c] + 128) >> 8, 255);
    };
    return pack_rgb(scaled(0), scaled(1), scaled(2));
  };
  const int lanes = static_cast<int>(hn::Lanes(hn::ScalableTag<std::int32_t>()));
  const int width = out.width();
  for (int y = begin; y < end; ++y) {
    auto* to = out.plane().row<std::uint32_t>(y);
    for (int left = 0; left < width; left += lanes) {
      if (left + lanes <= width && draw_vector(job, gains, y * width + left, to + left)) continue;
      for (int x = left; x < std::min(left + lanes, width); ++x) {
        const int index = y * width + x;
        to[x] = ground_pixel(job, job.map.first[index], job.map.blend[index], index, x, y, shade);
      }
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

void measure_gains(const SurroundJob& job) {
  OverlapSums sums = {};
  for (int patch = 0; patch < job.map.patch_count; ++patch) {
    measure_patch(job, job.map.patches[patch], sums, [](int& total, int amount) { total += amount; });
  }
  for (int color = 0; color < 3; ++color) {
    std::array<GainEquation, kMaxRigCameras> equations;
    for (int camera = 0; camera < kMaxRigCameras; ++camera)
      equations[camera] = GainEquation(sums, camera, color);
    std::array<float, kMaxRigCameras> logs = {};
    for (int step = 0; step < GainEquation::kSteps; ++step) {
      const auto before = logs;
      for (int camera = 0; camera < kMaxRigCameras; ++camera) {
        logs[camera] = equations[camera].step(before[camera], [&](int other) { return before[other]; });
      }
    }
    for (int camera = 0; camera < kMaxRigCameras; ++camera) adapt_gain(job, camera, color, logs[camera]);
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
