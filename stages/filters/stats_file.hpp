#pragma once

#include "kernels/stats/stats.hpp"
#include "pipeline/files/file.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// The CSV file of a stats stage, which its cameras write together.
class StatsFile {
 public:
  /// The one for this stage and path, claimed. Null where nothing is to be written.
  static std::shared_ptr<StatsFile> share(const StageSetup& setup, const fs::path& path, bool overwrite);

  StatsFile(PathPattern pattern, FileClaims& files) : pattern_(std::move(pattern)), files_(files) {}

  /// A failure to write stops no camera; `leave` throws it.
  void add(const std::string& camera, std::int64_t frame, const kernels::Stats& stats, double pixels);
  /// Each camera calls it once.
  void leave();

 private:
  void sort_rows() const;

  PathPattern pattern_;
  FileClaims& files_;
  std::mutex mutex_;
  std::optional<File> file_;
  std::string failure_;
  int cameras_ = 0;
  int left_ = 0;
};

}  // namespace camlane::stages
