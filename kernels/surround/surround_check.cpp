#include <algorithm>
#include <cmath>
#include <optional>
#include <random>

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"
#include "kernels/pixel.hpp"
#include "kernels/surround/surround.hpp"

namespace camlane::kernels {
namespace {

/// A job's inputs are the cameras' pictures, and then these tables.
enum Table { kFirstSpots, kSecondSpots, kBlends, kPatches, kGains, kSurvey, kTableCount };

constexpr int kNoneLost = -1;
/// For eight cameras, more than a GPU measures in one round.
constexpr int kPatchesPerPair = 70;
constexpr float kAdaptation = 0.5F;

template <class Entry>
const Entry* entries_of(Inputs inputs, Table table) {
  return inputs.last(kTableCount)[table].plane().row<Entry>(0);
}

SurroundJob job_for(Inputs inputs, int lost) {
  SurroundJob job;
  for (int camera = 0; camera < std::ssize(inputs) - kTableCount; ++camera) {
    if (camera != lost) job.cameras[camera] = {inputs[camera].plane(), inputs[camera].format.size()};
  }
  job.map = {.first = entries_of<Spot>(inputs, kFirstSpots),
             .second = entries_of<Spot>(inputs, kSecondSpots),
             .blend = entries_of<std::uint8_t>(inputs, kBlends),
             .patches = entries_of<OverlapPatch>(inputs, kPatches),
             .patch_count = (static_cast<int>(inputs.size()) - kTableCount) / 2 * kPatchesPerPair};
  job.gains = entries_of<RigGains>(inputs, kGains);
  job.adaptation = kAdaptation;
  return job;
}

Spot any_spot(int camera, std::minstd_rand& random) {
  // The edges are reached too.
  const double across = static_cast<double>(random() % 1001) / 1000;
  const double down = static_cast<double>(random() % 1001) / 1000;
  return make_spot(camera, across, down);
}

/// A map of runs, short and long, of every kind of pixel. Cameras 0 and 1 overlap, 2 and 3, and so on.
std::vector<Picture> made_up_tables(Size view, int cameras) {
  std::minstd_rand random(cameras);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto spot_or_none = [&](int camera) { return camera < cameras ? any_spot(camera, random) : kNoSpot; };
  std::vector<Spot> first;
  std::vector<Spot> second;
  std::vector<std::uint8_t> blends;
  while (std::ssize(first) < static_cast<std::ptrdiff_t>(view.width) * view.height) {
    const int one = below(cameras + 1);
    const int other = below(cameras + 1);
    const bool painted = below(6) == 0;
    const bool blended = below(2) == 0;
    const int length = 1 + below(below(3) == 0 ? 90 : 5);
    for (int i = 0; i < length; ++i) {
      first.push_back(painted ? random() | kOpaque : spot_or_none(one));
      second.push_back(spot_or_none(other));
      const int share = blended ? 1 + below(kPainted - 1) : 0;
      blends.push_back(painted ? kPainted : share);
    }
  }
  std::vector<OverlapPatch> patches;
  for (int patch = 0; patch < cameras / 2 * kPatchesPerPair; ++patch) {
    const int camera = 2 * (patch / kPatchesPerPair);
    OverlapPatch& spots = patches.emplace_back();
    // Each lies further across, so that one which is left out changes the sums.
    for (Spot& spot : spots.first)
      spot = make_spot(camera, 1.0 * (patch % kPatchesPerPair) / kPatchesPerPair, below(101) / 100.0);
    for (Spot& spot : spots.second) spot = any_spot(camera + 1, random);
  }
  // From 0.75 to 1.25, in steps that the CPU's fixed point holds exactly.
  RigGains gains;
  for (CameraGain& gain : gains) {
    for (float& value : gain.rgb) value = static_cast<float>(24 + below(17)) / 32;
  }
  return {as_table(first),
          as_table(second),
          as_table(blends),
          as_table(patches),
          as_table(std::vector{gains}),
          as_table(std::vector<OverlapSurvey>(1))};
}

int camera_seeing(Spot spot) { return static_cast<int>(spot >> 29); }

Values seen_at(Inputs inputs, Spot spot) {
  const ImageView& picture = inputs[camera_seeing(spot)];
  // A place is kept to 256ths of a pixel, and short of the last one.
  const auto place = [](double share, int pixels) {
    return std::clamp(std::floor(256 * (share * pixels - 0.5)) / 256, 0.0, pixels - 1 - 1.0 / 256);
  };
  const double across = std::ldexp(spot % (1U << 15), -15);
  const double down = std::ldexp((spot >> 15) % (1U << 14), -14);
  return interpolate(place(across, picture.width()), place(down, picture.height()),
                     [&](int x, int y) { return value_at(picture, x, y); });
}

void reference_view(Inputs inputs, int lost, const ImageView& output) {
  const SurroundJob job = job_for(inputs, lost);
  const auto shaded = [&](Spot spot) -> std::optional<Values> {
    if (spot == kNoSpot || camera_seeing(spot) == lost) return std::nullopt;
    Values values = seen_at(inputs, spot);
    for (int c = 0; c < 3; ++c)
      values[c] = std::min(values[c] * (*job.gains)[camera_seeing(spot)].rgb[c], 255.0);
    values[3] = 255;
    return values;
  };
  paint(output, [&](int x, int y) {
    const int index = y * output.width() + x;
    const Spot spot = job.map.first[index];
    if (job.map.blend[index] == kPainted)
      return Values{1.0 * channel(spot, 0), 1.0 * channel(spot, 1), 1.0 * channel(spot, 2), 255};
    const std::optional<Values> first = shaded(spot);
    const std::optional<Values> second = shaded(job.map.second[index]);
    if (first && second) return between(*first, *second, job.map.blend[index] / 256.0);
    return first.value_or(second.value_or(hatch_at(x, y)));
  });
}

Operation view_operation(Size size, int cameras, int lost) {
  return {.name = "surround of " + std::to_string(cameras) + (lost == kNoneLost ? "" : " with one lost"),
          .in = {PixelFormat::rgba, size.width + 1, size.height + 1},
          .out = {PixelFormat::rgba, size.width, size.height},
          .input_count = cameras,
          .tables = made_up_tables(size, cameras),
          // The kernel rounds after sampling each axis, after the gain and after blending.
          .tolerance = 2,
          .run = [=](Inputs inputs, const ImageView& output,
                     const Executor& on) { surround(job_for(inputs, lost), output, on); },
          .reference = [=](Inputs inputs, const ImageView& output) { reference_view(inputs, lost, output); }};
}

RigGains& gains_in(const ImageView& result) { return *result.plane().row<RigGains>(0); }

/// With cameras that overlap only in pairs, the fit has a closed form: each goes half of the way to the
/// other.
void reference_gains(Inputs inputs, int lost, const ImageView& output) {
  const SurroundJob job = job_for(inputs, lost);
  std::array<Values, kMaxRigCameras> sums = {};
  std::array<double, kMaxRigCameras> counts = {};
  for (const OverlapPatch& patch : std::span(job.map.patches, job.map.patch_count)) {
    const int camera = camera_seeing(patch.first[0]);
    if (camera == lost || camera + 1 == lost) continue;
    for (int i = 0; i < OverlapPatch::kSpots; ++i) {
      const Values one = seen_at(inputs, patch.first[i]);
      const Values other = seen_at(inputs, patch.second[i]);
      const bool clipped = std::max(one[1], other[1]) >= 252;
      if (clipped) continue;
      add_scaled(sums[camera], one, 1);
      add_scaled(sums[camera + 1], other, 1);
      ++counts[camera];
      ++counts[camera + 1];
    }
  }
  std::array<Values, kMaxRigCameras> logs = {};
  double lowest = 0;
  for (int camera = 0; camera < kMaxRigCameras; ++camera) {
    const int partner = camera ^ 1;
    const double dark_floor = 2 * counts[camera] + 1;
    for (int c = 0; c < 3; ++c) {
      const double log_ratio = std::log((sums[partner][c] + dark_floor) / (sums[camera][c] + dark_floor));
      logs[camera][c] = log_ratio * counts[camera] / (2 * counts[camera] + 1);
      lowest = std::min(lowest, logs[camera][c]);
    }
  }
  const double lift = std::min(-lowest, 0.15);
  gains_in(output) = *job.gains;
  for (int camera = 0; camera < kMaxRigCameras; ++camera) {
    if (camera == lost) continue;
    for (int c = 0; c < 3; ++c) {
      float& gain = gains_in(output)[camera].rgb[c];
      gain += kAdaptation * (static_cast<float>(std::exp(logs[camera][c] + lift)) - gain);
    }
  }
}

/// By what they make of white.
int gains_difference(const ImageView& a, const ImageView& b) {
  int largest = 0;
  for (int camera = 0; camera < kMaxRigCameras; ++camera) {
    for (int c = 0; c < 3; ++c) {
      const float apart = std::abs(gains_in(a)[camera].rgb[c] - gains_in(b)[camera].rgb[c]);
      largest = std::max<int>(largest, std::isfinite(apart) ? to_byte(255 * apart) : 255);
    }
  }
  return largest;
}

Operation gains_operation(Size size) {
  constexpr int kLost = 5;
  constexpr int kClipped = 6;
  const ImageFormat format = {PixelFormat::rgba, size.width + 1, size.height + 1};
  // Pictures of its own, since a level near the clipping limit could count for one side and not the other.
  std::vector<Picture> tables;
  for (int camera = 0; camera < kMaxRigCameras; ++camera) {
    paint(tables.emplace_back(format).view(), [&](int x, int y) {
      if (camera == kClipped) return Values{255, 255, 255, 255};
      const double ripple = (7 * x + 3 * y) % 10 + 40.0 * x / format.width;
      return Values{60 + 20 * camera + ripple, 190 - 15 * camera + ripple, 90 + 70 * (camera % 2) + ripple,
                    255};
    });
  }
  for (const Picture& table : made_up_tables({1, 1}, kMaxRigCameras)) tables.push_back(table);
  const auto run = [](Inputs inputs, const ImageView& output, const Executor& on) {
    SurroundJob job = job_for(inputs, kLost);
    job.next_gains = &gains_in(output);
    job.survey = inputs.last(kTableCount)[kSurvey].plane().row<OverlapSurvey>(0);
    // Another frame first, which must leave nothing behind.
    SurroundJob other = job;
    std::reverse(other.cameras.begin(), other.cameras.end());
    surround(other, {}, on);
    surround(job, {}, on);
  };
  return {.name = "surround gains",
          .in = format,
          .out = {PixelFormat::gray, sizeof(RigGains), 1},
          .input_count = 0,
          .tables = tables,
          .tolerance = 1,
          .run = run,
          .reference = [](Inputs inputs, const ImageView& output) { reference_gains(inputs, kLost, output); },
          .difference = gains_difference};
}

}  // namespace

std::vector<Operation> surround_cases(Size size) {
  return {view_operation(size, 4, kNoneLost), view_operation(size, 4, 2),
          view_operation(size, kMaxRigCameras, kNoneLost), gains_operation(size)};
}

}  // namespace camlane::kernels
