#pragma once

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/factory.hpp"

namespace camlane::stages {

// Every file here implements the pipeline's interfaces, in its terms.
using namespace pipeline;  // NOLINT(google-build-using-namespace)

}  // namespace camlane::stages
