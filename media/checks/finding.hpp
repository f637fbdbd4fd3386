#pragma once

#include <functional>

#include "media/common.hpp"
#include "pipeline/base/json.hpp"

namespace camlane::media {

/// A line of `camlane doctor`.
struct Finding {
  /// `absent` is something that this machine can do without.
  enum class Result { works, absent, fails };
  Result result;
  std::string subject;
  /// What was used, or what went wrong and the fix.
  std::string detail;
  /// What was measured, for the report.
  Json figures = {};
};

/// Is told each finding as soon as it is made, so that a crash loses none.
using FindingListener = std::function<void(const Finding&)>;

/// `trial` says what it used, or throws.
inline Finding attempt(const std::string& subject, const std::function<std::string()>& trial) {
  try {
    return {Finding::Result::works, subject, trial()};
  } catch (const std::exception& error) {
    return {Finding::Result::fails, subject, error.what()};
  }
}

}  // namespace camlane::media
