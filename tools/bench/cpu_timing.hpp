#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "pipeline/base/clock.hpp"

namespace camlane::tools {

/// Microseconds: the median of at least three calls after a warm-up, or the one call if that is very slow.
inline double time_on_cpu(const std::function<void()>& call) {
  using namespace pipeline;  // NOLINT(google-build-using-namespace)
  std::vector<Nanos> times;
  const Nanos start = now();
  do {
    const Nanos before = now();
    call();
    times.push_back(now() - before);
  } while (times[0] < kSecond &&
           (times.size() < 4 || (now() - start < 150 * kMillisecond && times.size() < 200)));
  if (times.size() > 1) times.erase(times.begin());
  std::sort(times.begin(), times.end());
  return 1e6 * to_seconds(times[times.size() / 2]);
}

}  // namespace camlane::tools
