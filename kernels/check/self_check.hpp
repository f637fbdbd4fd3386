#pragma once

#include <string>
#include <vector>

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// Runs every kernel at this size, on aligned noise and on an unaligned scene, against the plain reference.
/// Returns a line for each wrong result or stray write.
std::vector<std::string> self_check(Size size, const Executor& on);

}  // namespace camlane::kernels
