#include "stages/sinks/file_names.hpp"

namespace camlane::stages {

FileNames::FileNames(const SinkSetup& setup, PathPattern pattern)
    : pattern_(std::move(pattern)),
      run_(setup.run_name(pattern_)),
      avoids_existing_(!setup.output.overwrite && !setup.files.overwrites()) {}

fs::path FileNames::next() {
  std::error_code error;
  const bool retrying = std::exchange(retrying_, false);
  if (!last_.empty() && (fs::is_other(last_, error) || (retrying && !fs::exists(last_, error)))) return last_;
  // Another program may have taken a name since the run began.
  do {
    if (!last_.empty() && !pattern_.has("segment")) {
      log::warn("{} is left as it is, and the output goes on in a numbered file beside it", last_.string());
      pattern_.append_to_stem("segment");
      avoids_existing_ = true;
    }
    last_ = pattern_.expand({0, count_++, run_});
  } while (avoids_existing_ && fs::is_regular_file(last_, error));
  return last_;
}

}  // namespace camlane::stages
