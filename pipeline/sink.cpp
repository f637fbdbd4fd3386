#include "pipeline/sink.hpp"

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {

void StopDeadline::check(Nanos last_progress) const {
  constexpr Nanos kStuckAfter = 3 * kSecond;
  if (*ending_ && now() - last_progress > kStuckAfter)
    fail("it is stuck and the run is ending, so it was given up");
}

}  // namespace camlane::pipeline
