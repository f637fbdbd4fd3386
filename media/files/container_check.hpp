#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// What a file's outermost structure shows. Demuxers end a cut file as if it were whole, and hang on some.
enum class ContainerState { plausible, empty, text, cut_short, mp4_without_index };

ContainerState check_container(const fs::path& path);

/// Walks a whole Matroska file or transport stream, whose demuxers pass over corrupt data without a word.
/// Says where the first of it is, or nothing.
std::string find_broken_framing(const fs::path& path);

}  // namespace camlane::media
