#pragma once

#include <compare>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "pipeline/files/path_pattern.hpp"

namespace camlane::stages {

/// What tells one of a pattern's files from the others. What the pattern lacks is 0.
struct NameKey {
  std::int64_t segment = 0;
  std::int64_t millisecond = 0;
  std::int64_t frame = 0;
  /// Counts the files that agree in all else, from 1.
  std::int64_t copy = 1;

  auto operator<=>(const NameKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// How far a run has come with each pattern, over all the sinks that have had it. No file past that can be
/// the run's own, so the names themselves need not be kept. Any thread may call it.
class WrittenNames {
 public:
  struct Progress {
    /// Held while a name is chosen.
    std::mutex mutex;
    std::optional<NameKey> highest;
  };

  std::shared_ptr<Progress> of(const pipeline::PathPattern& pattern) {
    std::error_code error;
    const std::filesystem::path place =
        std::filesystem::weakly_canonical(std::filesystem::absolute(pattern.text()), error);
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Progress>& progress = by_pattern_[error ? pattern.text() : place.string()];
    if (!progress) progress = std::make_shared<Progress>();
    return progress;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Progress>> by_pattern_;
};

}  // namespace camlane::stages
