#pragma once

#include <set>

#include "tools/batch/fingerprint.hpp"
#include "tools/batch/input.hpp"

// What a batch stores in its folder. docs/batch.md has the layout.
namespace camlane::tools {

inline constexpr int kBatchVersion = 1;
/// In each input's results. It moves into place with them, so it cannot be there without them.
inline constexpr const char* kResultRecordName = ".camlane-result";
/// In the batch's folder, for locks, failures and work in progress.
inline constexpr const char* kBatchStateName = ".camlane-batch";

/// What an input's results were made from.
struct ResultRecord {
  /// These four are the input's own.
  std::string id;
  std::string input;
  std::string stamp;
  RunContents run;
  Fingerprint fingerprint;
  std::int64_t frames = 0;
  /// How many of its files were written empty. More than that have lost their contents.
  std::int64_t empty_files = 0;
  /// Where it was found.
  fs::path folder = {};

  /// Why these results are not what the input and the config give now. Null if they are.
  [[nodiscard]] const char* why_outdated(const BatchInput& now, const Fingerprint& fingerprint_now) const;
  /// Whether all the video that they were made from is on the disk at this moment.
  [[nodiscard]] bool can_be_made_again(const BatchInput& now, const Fingerprint& fingerprint_now) const;
};

struct FailureRecord {
  std::string id;
  std::string input;
  fs::path path;
  std::string error;
};

/// None if it is not a batch's folder of results.
std::optional<ResultRecord> read_result(const fs::path& folder);
/// Under whichever of its names they are.
std::optional<ResultRecord> find_result(const fs::path& batch_folder, const BatchInput& input);
/// It lists the files that are in `folder` now.
void write_result(const fs::path& folder, const ResultRecord& record);

/// From `folder` on, without its record.
std::set<fs::path> files_below(const fs::path& folder);
/// Those that camlane wrote.
std::set<fs::path> listed_files(const ResultRecord& record);
bool has_all_files(const ResultRecord& record);

fs::path failure_path(const fs::path& batch_folder, const std::string& id);
void write_failure(const fs::path& batch_folder, const FailureRecord& record);
std::vector<FailureRecord> read_failures(const fs::path& batch_folder);

}  // namespace camlane::tools
