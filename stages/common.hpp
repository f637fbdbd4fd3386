#pragma once

#include "media/common.hpp"
#include "pipeline/factory.hpp"

namespace camlane::stages {

// Every file here joins media to the pipeline, in the terms of both.
using namespace media;  // NOLINT(google-build-using-namespace)

// Not the public types of these names.
using pipeline::Frame;
using pipeline::Memory;
using pipeline::PixelFormat;
using pipeline::Size;
using pipeline::Stage;

}  // namespace camlane::stages
