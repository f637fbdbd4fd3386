#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

namespace camlane::pipeline {

/// Nanoseconds: a length of time, or a moment on the monotonic clock that all cameras share.
using Nanos = std::int64_t;

inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();
inline constexpr double kSecondsInDay = 86400;

inline Nanos now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
inline Nanos utc_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}
inline std::chrono::steady_clock::time_point time_point(Nanos moment) {
  return std::chrono::steady_clock::time_point(std::chrono::nanoseconds(moment));
}
inline Nanos from_seconds(double seconds) { return std::llround(seconds * 1e9); }
inline double to_seconds(Nanos time) { return static_cast<double>(time) / 1e9; }

/// A UTC moment in the format of strftime.
inline std::string format_utc(Nanos moment, const char* format) {
  const std::time_t seconds = moment / kSecond;
  std::tm parts = {};
  gmtime_r(&seconds, &parts);
  std::string text(64, '\0');
  text.resize(std::strftime(text.data(), text.size(), format, &parts));
  return text;
}

/// Such as 2026-01-01T08:00:00.250Z.
inline std::string iso_utc(Nanos moment) {
  std::string milliseconds = std::to_string(moment / kMillisecond % 1000);
  if (milliseconds.size() < 3) milliseconds.insert(0, 3 - milliseconds.size(), '0');
  return format_utc(moment, "%Y-%m-%dT%H:%M:%S.") + milliseconds + "Z";
}

}  // namespace camlane::pipeline
