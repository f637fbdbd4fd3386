#pragma once

#include <stdexcept>

#include "media/gst/pipe_error.hpp"

namespace camlane::media {

/// A stream has failed or gone silent.
class StreamError : public std::runtime_error {
 public:
  explicit StreamError(PipeError what) : std::runtime_error(what.message), cause(std::move(what)) {}
  PipeError cause;
};

}  // namespace camlane::media
