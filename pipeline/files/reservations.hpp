#pragma once

#include <map>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// Tells other instances of camlane which paths this one is going to write, before those exist. It creates
/// nothing, and lasts as long as this object or its process.
///
/// A reservation is a lock on the nearest folder that exists, at a byte that the rest of the path picks.
class Reservations {
 public:
  Reservations() = default;
  ~Reservations();
  Reservations(const Reservations&) = delete;
  Reservations& operator=(const Reservations&) = delete;

  /// False if another instance has it. `path` is canonical, and may have placeholders.
  [[nodiscard]] bool take(const fs::path& path);

 private:
  /// Descriptors, by folder.
  std::map<fs::path, int> folders_;
};

}  // namespace camlane::pipeline
