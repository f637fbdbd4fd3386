#pragma once

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/config/node.hpp"
#include "pipeline/sink.hpp"

namespace camlane::media {

// Frames, times and errors are the pipeline's.
using namespace pipeline;  // NOLINT(google-build-using-namespace)

// Not the public types of these names.
using pipeline::Frame;
using pipeline::Memory;
using pipeline::PixelFormat;
using pipeline::Size;

}  // namespace camlane::media
