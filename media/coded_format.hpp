#pragma once

#include "media/common.hpp"

struct AVCodecParameters;

namespace camlane::media {

/// The most that a camera may send as one frame.
inline constexpr std::size_t kMostFrameBytes = 64'000'000;
/// A stream that states more is not believed.
inline constexpr double kHighestStatedFps = 1000;

/// The codecs that hardware decodes, and the rest.
enum class VideoCodec { h264, h265, vp9, av1, jpeg, other };

/// As GStreamer's elements have it in their names.
inline std::string name_of(VideoCodec codec) {
  constexpr std::array kNames = {"h264", "h265", "vp9", "av1", "jpeg", "other"};
  return kNames.at(static_cast<std::size_t>(codec));
}

inline bool has_nal_units(VideoCodec codec) { return codec == VideoCodec::h264 || codec == VideoCodec::h265; }

/// What a compressed stream says of its colour.
struct ColorTags {
  /// None if it is untagged.
  std::optional<kernels::Matrix> matrix = {};
  bool full_range = false;

  /// These, with what they leave unsaid taken from the container's.
  [[nodiscard]] ColorTags over(const ColorTags& container) const {
    return {matrix ? matrix : container.matrix, full_range || container.full_range};
  }
  bool operator==(const ColorTags&) const = default;
};

/// What holds for a stretch of packets. Decoders differ in what they pass on and in what they guess, so a
/// frame's colour, shape and orientation come from here.
struct CodedFormat {
  VideoCodec codec = VideoCodec::other;
  /// 0 if it is not known.
  Size size = {};
  ColorTags color = {};
  Size pixel_shape = {1, 1};
  kernels::Orientation orientation = {};
  /// It starts inside an intra refresh, whose half-drawn pictures only FFmpeg's decoder holds back.
  bool starts_in_refresh = false;
  /// Those pictures count as frames.
  bool shows_half_drawn = false;
  /// For FFmpeg's decoders. A camera has them only for H.264 and H.265.
  std::shared_ptr<const AVCodecParameters> parameters = {};

  [[nodiscard]] FrameFormat applied_to(ImageFormat image) const {
    if (codec == VideoCodec::jpeg) {
      image.color = {kernels::Matrix::bt601, kernels::Range::full};
    } else {
      image.color = {color.matrix.value_or(kernels::default_color(image.height).matrix),
                     color.full_range ? kernels::Range::full : kernels::Range::limited};
    }
    if (!kernels::is_yuv(image.pixel)) image.color = {};
    return {image, orientation, pixel_shape};
  }
  bool operator==(const CodedFormat&) const = default;
};

}  // namespace camlane::media
