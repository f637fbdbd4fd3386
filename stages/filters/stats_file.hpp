#pragma once

#include "kernels/stats/stats.hpp"
#include "pipeline/base/background_writer.hpp"
#include "pipeline/files/file.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

/// The CSV file of a stats stage, which its cameras write together.
class StatsFile {
 public:
  /// The one for this stage and path, claimed. Null where nothing is to be written.
  static std::shared_ptr<StatsFile> share(const StageSetup& setup, const fs::path& path, bool overwrite);

  StatsFile(const PathPattern& pattern, const std::shared_ptr<FileClaims>& files);

  /// One that is not live waits for a stalled file, until the run is asked to stop.
  struct Camera {
    std::string name;
    bool live;
    StopDeadline deadline;

    [[nodiscard]] bool gives_up(Nanos stalled_for) const;
  };

  /// A failure to write stops no camera, and a stalled file no live one; `leave` throws for the missing rows.
  void add(const Camera& camera, std::int64_t frame, const kernels::Stats& stats, double pixels);
  /// Each that shares it calls one of these: the first after its frames, the second if it never ran.
  void leave(const Camera& camera);
  void withdraw();

 private:
  /// What the writing thread uses.
  struct Destination;

  [[nodiscard]] std::string why_rows_are_missing() const;
  void sort_rows() const;

  std::shared_ptr<Destination> destination_;
  BackgroundWriter writer_;
  std::atomic<bool> has_warned_ = false;
  std::mutex mutex_;
  int users_ = 0;
  std::set<std::string> cameras_;
};

}  // namespace camlane::stages
