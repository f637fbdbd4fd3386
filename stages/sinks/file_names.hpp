#pragma once

#include "stages/sinks/sinks.hpp"

namespace camlane::stages {

/// Numbers a sink's files. After a failure it goes on in a new one, so that what was written stays.
class FileNames {
 public:
  FileNames(const SinkSetup& setup, PathPattern pattern);

  fs::path next();
  /// The last file came to no proper end. If it is gone, the next one takes its name.
  void retry() { retrying_ = true; }

 private:
  PathPattern pattern_;
  std::string run_;
  fs::path last_;
  std::int64_t count_ = 0;
  bool avoids_existing_;
  bool retrying_ = false;
};

}  // namespace camlane::stages
