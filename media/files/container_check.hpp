#pragma once

#include "media/common.hpp"

// The damage that libavformat passes over with no sign to its caller.
namespace camlane::media {

inline constexpr std::string_view kMatroskaMagic = "\x1A\x45\xDF\xA3";

/// What is kept of the bytes that come through a pipe.
struct PipeSummary {
  std::string head;
  std::uint64_t size = 0;
  /// Without the zeros at the end.
  std::uint64_t filled = 0;
  /// Where an MP4 or an FLV begins anew.
  std::optional<std::uint64_t> second_file;

  void add(std::string_view bytes);

 private:
  void look_for_second_file(std::string_view bytes);

  /// The last few bytes, in which that beginning may have started.
  std::string tail_;
};

/// Whether it starts as a text does. FFmpeg would take some texts for playlists, and others for art.
bool is_text_file(const fs::path& path);

/// Whether a Matroska file, an AVI, a transport stream or, outside a pipe, an FLV ends before its framing
/// says.
bool is_cut_short(const fs::path& path);
bool is_cut_short(const PipeSummary& pipe);

/// Walks a whole MP4, Matroska file, FLV or transport stream. Says where its first corrupt data is, or
/// nothing.
std::string find_broken_framing(const fs::path& path);
/// In a pipe it finds only a second file.
std::string find_broken_framing(const PipeSummary& pipe);

}  // namespace camlane::media
