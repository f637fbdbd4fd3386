#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "media/common.hpp"

namespace camlane::media {

/// Frames a second, from some frames' times in any order. None if they do not advance.
inline std::optional<double> measured_rate(std::vector<Nanos> times) {
  std::sort(times.begin(), times.end());
  std::vector<Nanos> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(times[i] - times[i - 1]);
  std::sort(gaps.begin(), gaps.end());
  if (gaps.empty()) return {};
  const Nanos usual = gaps[(gaps.size() - 1) / 2];
  if (usual <= 0) return {};
  // A longer one is a pause, or the place of reordered frames that are yet to come.
  std::erase_if(gaps, [&](Nanos gap) { return gap - usual > usual / 2; });
  return static_cast<double>(gaps.size()) / to_seconds(std::accumulate(gaps.begin(), gaps.end(), Nanos{0}));
}

}  // namespace camlane::media
