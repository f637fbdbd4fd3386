#pragma once

#include <functional>
#include <string_view>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// A file open for writing, unbuffered. Every failure is thrown with the path and the cause.
class File {
 public:
  enum class Mode { replace, append };

  /// Creates its folders too. `waiting` is called now and then while a pipe has no reader or no room.
  File(fs::path path, Mode mode, std::function<void()> waiting = {});
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// All or nothing, so that a full disk leaves whole records behind.
  void write(std::string_view bytes);
  /// Safe from another thread than the writer's.
  void sync() const;
  /// Waits until no other process holds this file's lock. Closing the file releases it.
  void lock() const;
  /// The same without waiting: false if another holds it.
  [[nodiscard]] bool try_lock() const;
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  [[noreturn]] void fail_to(const char* action) const;

  fs::path path_;
  std::function<void()> waiting_;
  int descriptor_ = -1;
};

/// Readers see the old contents or the new, never a part.
void replace_file(const fs::path& path, std::string_view bytes, bool durably = false);

/// Makes a new file's name survive a power cut.
void sync_folder(const fs::path& folder);

}  // namespace camlane::pipeline
