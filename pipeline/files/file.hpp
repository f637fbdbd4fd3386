#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// A file open for writing, unbuffered. Every failure is thrown with the path and the cause.
class File {
 public:
  /// A file that is replaced is this object's alone: another instance of camlane cannot open it so meanwhile.
  enum class Mode { replace, replace_and_read, append };

  /// Creates its folders too. `waiting` is called now and then while a pipe has no reader or no room.
  File(fs::path path, Mode mode, std::function<void()> waiting = {});
  /// Standard output, as it stands. It does not block while this lives.
  explicit File(std::function<void()> waiting);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// All or nothing, so that a full disk leaves whole records behind.
  void write(std::string_view bytes);
  /// Safe from another thread than the writer's.
  void sync() const;
  /// A network file system may tell of a failed write only now. Nothing else may follow.
  void close();
  /// False once it has been deleted, moved or replaced. Safe from another thread than the writer's.
  [[nodiscard]] bool is_in_place() const;
  [[nodiscard]] bool is_empty() const;
  /// Returns whether it was empty.
  bool remove_if_empty() const;  // NOLINT(modernize-use-nodiscard)
  /// For `replace_and_read`, also after it was deleted. None if it cannot be read.
  [[nodiscard]] std::optional<std::string> read_all() const;
  /// Sets disk space aside past the end, where the file system can, so that a full disk takes that much more.
  void keep_room(std::size_t bytes) const;
  void free_room() const;
  /// Waits until no other process holds this file's lock. Closing the file releases it.
  void lock() const;
  /// The same without waiting: false if another holds it.
  [[nodiscard]] bool try_lock() const;
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  [[noreturn]] void fail_to(const char* action) const;
  void take_over() const;
  /// None for a pipe or a device.
  [[nodiscard]] std::optional<std::int64_t> size() const;

  fs::path path_;
  /// A program that uses the library may change its working folder.
  fs::path absolute_path_;
  std::function<void()> waiting_;
  int descriptor_ = -1;
  /// Of standard output, which other processes share.
  std::optional<int> flags_to_restore_;
};

/// Whether a `File`, in any process, has it open to replace it, or may have.
bool is_being_written(const fs::path& path);

/// Readers see the old contents or the new, never a part.
void replace_file(const fs::path& path, std::string_view bytes, bool durably = false);

/// Makes a new file's name survive a power cut.
void sync_folder(const fs::path& folder);

}  // namespace camlane::pipeline
