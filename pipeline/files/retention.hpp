#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "pipeline/files/file.hpp"

namespace camlane::pipeline {

/// Keeps an output's files under a size, across runs. A ledger in `root` lists them in the order they were
/// made, so only camlane's own files are removed, whatever the wall clock said.
class Retention {
 public:
  /// `owner` tells apart outputs that share a root. `removed` is told of each file that goes.
  Retention(fs::path root, const std::string& owner, std::optional<double> max_gb,
            std::function<void(const fs::path&)> removed = {});

  /// From the next time that it removes files.
  void set_limit(std::optional<double> max_gb);
  /// Before a file is created. Open files count, and are never removed.
  void opened(const fs::path& file);
  void closed(const fs::path& file);
  /// Removes the oldest files that are over the size, but never the newest.
  void enforce();
  /// The same, newest or not, for when a new file is about to follow. It needs no room on the disk itself, so
  /// it comes before anything is written.
  void make_room();

 private:
  struct Kept {
    fs::path name;
    std::uintmax_t bytes = 0;
    bool is_open = false;
  };

  [[nodiscard]] std::uintmax_t size_of(const fs::path& name) const;
  void take_ledger();
  void remove_excess(bool keeps_newest);
  std::vector<fs::path> take_oldest(bool keeps_newest);
  void remove(const fs::path& name);

  fs::path root_;
  std::string ledger_name_;
  std::optional<double> max_gb_;
  std::function<void(const fs::path&)> removed_;
  /// Held through slow disk work, which `opened` and `closed` must not wait for.
  std::mutex enforcing_;
  std::mutex mutex_;
  fs::path ledger_;
  std::unique_ptr<File> ledger_lock_;
  std::deque<Kept> files_;
  bool ledger_changed_ = false;
  bool ledger_is_stale_ = false;
};

}  // namespace camlane::pipeline
