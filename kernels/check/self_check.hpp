#pragma once

#include <string>
#include <vector>

#include "kernels/check/operation.hpp"

namespace camlane::kernels {

/// Every kernel and its options, on a picture of this size.
std::vector<Operation> operations_to_check(Size size);

/// Runs every kernel at this size, on aligned noise and on an unaligned scene, against the plain reference.
/// Returns a line for each wrong result or stray write.
std::vector<std::string> self_check(Size size, const Executor& on);

}  // namespace camlane::kernels
