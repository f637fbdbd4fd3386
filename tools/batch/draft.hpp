#pragma once

#include "pipeline/files/file.hpp"
#include "tools/batch/result.hpp"

namespace camlane::tools {

/// One input's results while they are made: a hidden folder, which one rename puts in place. Its lock keeps
/// other batches from that input, and ends with the process. What is not published is removed.
class Draft {
 public:
  /// Null while another batch has the input. Clears up after one that was killed.
  static std::unique_ptr<Draft> try_begin(const fs::path& batch_folder, const BatchInput& input);
  /// Whether a batch is at work on it, or was killed while it was.
  static bool was_begun(const fs::path& batch_folder, const BatchInput& input);

  Draft(fs::path batch_folder, const BatchInput& input);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// Takes the place of the input's earlier results, and keeps the files that others have put among those.
  /// Earlier results that cannot be made again are set aside whole, unless `overwrite`. Returns its name.
  std::string publish(const Fingerprint& fingerprint, std::int64_t frames, bool overwrite);

 private:
  void recover();
  void set_aside(const ResultRecord& earlier) const;
  void copy_others_files(const ResultRecord& earlier) const;
  /// Under the first of these names that is free.
  std::string move_into_place(const fs::path& folder, const std::vector<std::string>& names) const;

  fs::path batch_folder_;
  const BatchInput& input_;
  fs::path folder_;
  /// Where earlier results wait while they are replaced.
  fs::path replaced_;
  File lock_;
  bool is_locked_ = false;
};

}  // namespace camlane::tools
