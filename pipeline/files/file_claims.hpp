#pragma once

#include <mutex>
#include <set>

#include "pipeline/base/clock.hpp"
#include "pipeline/files/path_pattern.hpp"
#include "pipeline/files/reservations.hpp"

namespace camlane::pipeline {

/// Knows what a run reads and writes, so that no output lands on an input, an old file or another output.
class FileClaims {
 public:
  /// With `discards`, as in a profile, outputs do their work but write nothing.
  explicit FileClaims(bool overwrite = false, bool discards = false)
      : overwrite_(overwrite), discards_(discards) {}

  [[nodiscard]] bool discards() const { return discards_; }
  [[nodiscard]] bool overwrites() const { return overwrite_; }

  void add_input(const fs::path& path);
  /// Refuses a clash. Claims with the same `shared_as` may name one file.
  void claim(const PathPattern& pattern, bool overwrite, const std::string& shared_as = "");
  /// For a file that may replace any but an input.
  void claim_replaceable(const fs::path& path);
  /// For a report or a trace, which may replace older JSON.
  void claim_json(const fs::path& path);

  /// As the run starts: keeps other instances from what is claimed, and refuses what one of them has.
  void reserve();
  /// Once all is written.
  void release();

  /// This run's {run} in that folder: a counter kept there, and the UTC start.
  std::string run_name(const fs::path& folder);

 private:
  void refuse_if_input(const fs::path& path) const;
  void add_replaceable(const fs::path& path);
  void add_exclusive(const fs::path& path);
  void reserve(const fs::path& path);

  bool overwrite_;
  bool discards_;
  Nanos started_utc_ = utc_now();
  std::mutex mutex_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> input_inodes_;
  std::map<std::string, std::string> claimed_;
  std::set<fs::path> exclusive_;
  std::optional<Reservations> reservations_;
  std::map<fs::path, std::string> run_names_;
};

}  // namespace camlane::pipeline
