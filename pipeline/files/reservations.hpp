#pragma once

#include <map>

#include "pipeline/base/descriptors.hpp"
#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// Tells other instances of camlane which paths this one is going to write, before those exist. It creates
/// nothing, and lasts as long as this object or its process.
///
/// A reservation is a lock on the nearest folder that exists, at a byte that the rest of the path picks.
class Reservations {
 public:
  /// False if another instance has it. `path` is canonical, and may have placeholders.
  [[nodiscard]] bool take(const fs::path& path);

 private:
  std::map<fs::path, Descriptor> folders_;
};

}  // namespace camlane::pipeline
