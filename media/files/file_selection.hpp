#pragma once

#include "media/common.hpp"

namespace camlane::media {

/// The path that stands for standard input.
inline constexpr const char* kStandardInput = "-";

/// What to play of one file.
struct FileSelection {
  fs::path path;
  /// Among its video tracks, from 0.
  std::optional<int> track = {};
  /// For a bare stream, which has no times.
  std::optional<double> fps = {};
  /// From the first frame of any of its video tracks.
  Nanos start = 0;
  /// Of a recording, whose index counts every packet as a frame, half-drawn or not.
  bool is_segment = false;
  /// Its stream goes on from that of the file before it.
  bool follows_on = false;
  /// If it is open already, it can be read even after it has been deleted.
  std::shared_ptr<const Descriptor> held = {};

  [[nodiscard]] bool is_standard_input() const { return path == kStandardInput; }
  /// For messages.
  [[nodiscard]] std::string name() const { return is_standard_input() ? "standard input" : path.string(); }
};

/// For `FileSelection::held`. Null if it cannot be opened, and errno says why.
std::shared_ptr<const Descriptor> hold_file(const fs::path& path);

/// What is known of a file once it is open.
struct FileInfo {
  double fps = kDefaultFps;
  /// What the container states, or 0.
  Nanos duration = 0;
  std::string container = {};
  int video_tracks = 0;
  /// The earliest start of the other video tracks. Time counts from there if this one starts later.
  std::optional<Nanos> others_start = {};
  /// It has no times of its own.
  bool is_bare = false;
  /// Matroska takes its packets as they are, and they give just the frames that are shown.
  bool can_be_stored = false;
};

/// What reading a file has shown to be wrong with it.
struct FileFaults {
  bool is_cut_short = false;
  std::string damage;
};

}  // namespace camlane::media
