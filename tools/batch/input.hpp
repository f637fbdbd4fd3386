#pragma once

#include "tools/batch/run_contents.hpp"

namespace camlane::tools {

/// In the names of results that were kept beside newer ones, and in no input's.
inline constexpr const char* kEarlierMark = ".earlier";

/// A file feeds a config's first camera, and a recording's run feeds them all.
enum class InputKind { file, run };

/// One thing that a batch replays.
struct BatchInput {
  /// As it was typed, or found below what was typed.
  std::string shown;
  /// Absolute.
  fs::path path;
  InputKind kind = InputKind::file;
  /// The same in every batch into one folder, from whichever working folder or machine.
  std::string id;
  /// The names that its results may have, the plainest first.
  std::vector<std::string> names;
  /// Those of them that no other input of this batch has.
  std::vector<std::string> own_names;
  /// Its file's or its index's `stamp_of`, and its whole size, when it was found.
  std::string stamp;
  std::uint64_t bytes = 0;
  /// Empty for a file.
  RunContents run;
  /// Why it cannot be read, if that is known already.
  std::string fault;
};

/// A file's size and time of change. Empty if it is not a file.
std::string stamp_of(const fs::path& file);

/// `folder` is where the results go, made canonical.
BatchInput describe_input(const fs::path& shown, const fs::path& folder);
/// Fills in `own_names`.
void settle_names(std::vector<BatchInput>& inputs);

}  // namespace camlane::tools
