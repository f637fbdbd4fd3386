#pragma once

#include "pipeline/base/descriptors.hpp"
#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// Whether `path` still leads to what is open as `descriptor`. Where that cannot be told, it does.
bool leads_to(const fs::path& path, int descriptor);

/// What an error says of a file or folder for which that is no longer so.
std::string loss_of(const fs::path& path);

/// Notices when a file or folder is deleted, also if another has been made in its place.
class HeldPath {
 public:
  explicit HeldPath(const fs::path& path);

  [[nodiscard]] bool is_in_place() const {
    return descriptor_.get() >= 0 && leads_to(path_, descriptor_.get());
  }

 private:
  fs::path path_;
  Descriptor descriptor_;
};

}  // namespace camlane::pipeline
