#pragma once

#include "media/files/file_selection.hpp"
#include "pipeline/files/file.hpp"
#include "stages/recording/excerpt.hpp"

// What clips and incidents share in making a recording of an excerpt.
namespace camlane::stages {

/// Whether it has more than the span needs, or may be torn.
bool needs_cut(const StoredSegment& segment, TimeSpan span);

/// Copies the bytes of `source` that follow the first `copied`. Returns how many it has in all.
std::int64_t append_rest_of(const Descriptor& source, std::int64_t copied, File& copy);

struct SegmentCut {
  /// What the new file holds. None if there was nothing to write.
  std::optional<StoredSegment> segment;
  /// What its frames cover of the span. None if they all lie before it.
  std::optional<TimeSpan> covered;
  /// A message, if the source was damaged where it should not be.
  std::string fault;
};

/// Writes what the span needs of a segment, which `source` holds, as `file` in `folder`.
SegmentCut cut_segment(const StoredSegment& segment, TimeSpan span, const FileSelection& source,
                       const fs::path& folder, const std::string& file);

/// Writes the index for all of these parts' segments, whose files are in `folder`, in place of any that is
/// there. It has no end unless it `is_finished`.
void write_excerpt_index(const fs::path& folder, std::vector<RunPart> parts,
                         const std::vector<std::string>& cameras, const std::string& kind, bool is_finished);

}  // namespace camlane::stages
