#pragma once

#include "kernels/pixel.hpp"
#include "kernels/surround/surround.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// The colour of what no camera sees.
inline constexpr std::uint32_t kUnseen = kernels::pack_rgb(30, 32, 36);

/// One pixel of a `kernels::SurroundMap`.
struct MapEntry {
  kernels::Spot first;
  kernels::Spot second;
  std::uint8_t blend;

  static MapEntry painted(std::uint32_t color) { return {color, kernels::kNoSpot, kernels::kPainted}; }
  [[nodiscard]] bool is_painted() const { return blend == kernels::kPainted; }
};

/// The host's copy of a `kernels::SurroundMap`.
struct ViewMap {
  /// Calls `entry_at(x, y)` for each pixel, on all cores.
  template <class EntryAt>
  ViewMap(Size size, const EntryAt& entry_at)
      : first(static_cast<std::size_t>(size.width) * size.height), second(first.size()), blend(first.size()) {
    kernels::ThreadPool().for_bands(size.height, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        for (int x = 0; x < size.width; ++x) set(y * size.width + x, entry_at(x, y));
      }
    });
  }

  void set(int index, const MapEntry& entry) {
    first[index] = entry.first;
    second[index] = entry.second;
    blend[index] = entry.blend;
  }

  [[nodiscard]] kernels::SurroundMap view() const {
    return {first.data(), second.data(), blend.data(), patches.data(), static_cast<int>(patches.size())};
  }

  std::vector<kernels::Spot> first;
  std::vector<kernels::Spot> second;
  std::vector<std::uint8_t> blend;
  std::vector<kernels::OverlapPatch> patches;
};

}  // namespace camlane::stages
