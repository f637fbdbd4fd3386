#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// What a recording's run, or one camera of it, held at one time. A recorder adds at one end while `max_gb`
/// takes from the other, so its whole size tells of neither.
struct RunContents {
  /// Of the index, which is only ever appended to.
  std::uint64_t index_bytes = 0;
  std::string index_digest;
  /// The other files' sizes, by their paths in the folder.
  std::map<std::string, std::uint64_t> sizes;

  [[nodiscard]] std::uint64_t bytes() const;
  /// Whether it has no file that `other` lacks or has less of.
  [[nodiscard]] bool is_within(const RunContents& other) const;
  /// Whether all of it is in that folder now.
  [[nodiscard]] bool is_still_in(const fs::path& folder) const;
};

/// The index of a run, or of the run that this camera's folder is in.
fs::path index_for(const fs::path& folder);
RunContents contents_of_run(const fs::path& folder);

}  // namespace camlane::tools
