#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

inline constexpr int kMaxRigCameras = 8;

/// A camera (3 bits) and a place in its picture as shares of the height (14) and width (15), so that one map
/// serves every resolution.
using Spot = std::uint32_t;
inline constexpr Spot kNoSpot = 0xFFFFFFFFU;

inline Spot make_spot(int camera, double across, double down) {
  const auto fixed = [](double share, int one) {
    const int value = static_cast<int>(share * one + (share > 0 ? 0.5 : 0));
    return static_cast<Spot>(value < 0 ? 0 : (value > one - 2 ? one - 2 : value));
  };
  return static_cast<Spot>(camera) << 29 | fixed(down, 1 << 14) << 15 | fixed(across, 1 << 15);
}

/// `blend` for a pixel of fixed colour, which `first` then holds.
inline constexpr std::uint8_t kPainted = 255;

/// The same ground as two cameras see it.
struct OverlapPatch {
  static constexpr int kSpots = 8;
  std::array<Spot, kSpots> first;
  std::array<Spot, kSpots> second;
};

/// One entry per output pixel, row after row, in memory that the executor can reach.
struct SurroundMap {
  const Spot* first = nullptr;
  /// The next best camera. It stands in for a lost `first` even where `blend` is 0.
  const Spot* second = nullptr;
  /// The share of `second`, of 256.
  const std::uint8_t* blend = nullptr;
  const OverlapPatch* patches = nullptr;
  int patch_count = 0;
};

struct alignas(16) CameraGain {
  std::array<float, 4> rgb = {1, 1, 1, 1};
};
using RigGains = std::array<CameraGain, kMaxRigCameras>;

/// By camera and neighbour: the camera's red, green and blue summed over their overlap, and the count.
using OverlapSums = std::array<std::array<std::array<int, 4>, kMaxRigCameras>, kMaxRigCameras>;

/// Where a GPU's blocks gather their sums. It starts as zeros, and is left so.
struct OverlapSurvey {
  OverlapSums sums = {};
  unsigned blocks_done = 0;
};

/// An RGBA picture of at least 2x2, or no data for a camera that is lost.
struct RigPicture {
  Plane plane;
  Size size;
};

struct SurroundJob {
  std::array<RigPicture, kMaxRigCameras> cameras = {};
  SurroundMap map;
  const RigGains* gains = nullptr;
  /// Where the next frame's gains go, if anywhere: `gains` moved by `adaptation` towards what evens out this
  /// one.
  RigGains* next_gains = nullptr;
  float adaptation = 1;
  /// A GPU needs it for `next_gains`.
  OverlapSurvey* survey = nullptr;
};

/// Draws the view and measures the next gains in one pass. An empty `out` only measures.
void surround(const SurroundJob& job, const ImageView& out, const Executor& on);

namespace cuda {
void surround(const SurroundJob& job, const ImageView& out, CudaStream stream);
}

}  // namespace camlane::kernels
