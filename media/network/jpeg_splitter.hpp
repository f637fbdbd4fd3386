#pragma once

#include <functional>

#include "media/common.hpp"

namespace camlane::media {

struct JpegPicture {
  std::string_view bytes;
  Size size;
  /// The camera's own time for it, from an X-Timestamp header before it.
  std::optional<Nanos> time;
  /// It has no end, though earlier ones had.
  bool is_cut_short = false;
};

/// Finds the pictures in an HTTP body by their own markers. Cameras get every part of multipart wrong, or
/// leave it out, so whatever stands between two pictures is passed over.
class JpegSplitter {
 public:
  explicit JpegSplitter(std::function<void(const JpegPicture&)> listener) : listener_(std::move(listener)) {}

  /// Throws at a picture that is past the limit.
  void add(std::string_view bytes);

 private:
  /// Each returns whether it got any further.
  bool find_start();
  bool read_marker();
  void finish_picture(std::size_t length, bool has_end);

  std::function<void(const JpegPicture&)> listener_;
  /// Within a picture, it starts where the picture does.
  std::string buffer_;
  /// How far the picture has been read. 0 between pictures.
  std::size_t read_ = 0;
  bool has_scan_ = false;
  bool has_seen_an_end_ = false;
  Size size_;
  std::optional<Nanos> time_;
};

inline constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";

}  // namespace camlane::media
