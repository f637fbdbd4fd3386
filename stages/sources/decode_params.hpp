#pragma once

#include "media/decode/decode_budget.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// The config's `decode` section.
Section decode_section();

/// For all the files of a run.
std::shared_ptr<DecodeBudget> make_decode_budget(const RunContext& context);

}  // namespace camlane::stages
