#pragma once

#include "kernels/guides/guides.hpp"
#include "stages/rig/rig.hpp"

namespace camlane::stages {

/// Each mark is a line across, and the two that lead to it.
inline constexpr int kMaxMarks = kernels::Guides::kMaxArcs / 3;

/// A vehicle that steers with its front wheels, and has its axles equally far from its centre.
struct Drive {
  bool is_forward;
  double wheelbase_m;
  /// How far the middle of the leading bumper has gone at each mark, rising.
  std::vector<double> marks_m;
};

/// The paths of the leading bumper's two corners, and that bumper at each mark.
kernels::Guides path_guides(const Vehicle& vehicle, const Drive& drive, double steering_deg);

}  // namespace camlane::stages
