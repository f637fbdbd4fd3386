#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// Keeps an output's files under a size, across runs. A ledger in `root` lists them in the order they were
/// made, so only camlane's own files are removed, whatever the wall clock said.
class Retention {
 public:
  /// `owner` tells apart outputs that share a root. `removed` is told of each file that goes.
  Retention(fs::path root, const std::string& owner, std::optional<double> max_gb,
            std::function<void(const fs::path&)> removed = {});

  /// Before a file is created. Open files count, and are never removed.
  void opened(const fs::path& file);
  void closed(const fs::path& file);
  void enforce();

 private:
  struct Kept {
    fs::path name;
    std::uintmax_t bytes = 0;
    bool is_open = false;
  };

  [[nodiscard]] std::uintmax_t size_of(const fs::path& name) const;
  void remove_oldest();

  fs::path root_;
  fs::path ledger_;
  std::optional<double> max_gb_;
  std::function<void(const fs::path&)> removed_;
  std::mutex mutex_;
  std::deque<Kept> files_;
};

}  // namespace camlane::pipeline
