#pragma once

#include <set>

#include "media/coded_format.hpp"

// Which GStreamer elements to use: pure functions of what is present, so that every board can be tested
// anywhere.
namespace camlane::media {

/// Of a decoder or an encoder.
enum class Preference { automatic, hardware, software };
inline std::vector<std::pair<std::string, Preference>> preference_names() {
  return {{"auto", Preference::automatic},
          {"hardware", Preference::hardware},
          {"software", Preference::software}};
}

enum class Codec { h264, h265 };
/// As GStreamer's elements have it in their names.
inline std::string name_of(Codec codec) { return codec == Codec::h264 ? "h264" : "h265"; }
inline std::string software_encoder_of(Codec codec) { return codec == Codec::h264 ? "x264enc" : "x265enc"; }

struct Platform {
  std::set<std::string> elements;
  /// A Jetson's model; empty elsewhere.
  std::string board = {};
  /// Whether nvv4l2decoder has the `mjpeg` property. It lacks it where it has no JPEG block, as on Thor.
  bool decodes_mjpeg = false;

  [[nodiscard]] bool has(const std::string& element) const { return elements.contains(element); }
};

/// This machine's.
const Platform& this_platform();

/// Elements in launch syntax. Nothing that a user typed goes into one.
struct Chain {
  std::string text;
  /// The codec's own element.
  std::string element;
  bool is_hardware = false;
  /// `kFromNvmm` must follow it.
  bool gives_nvmm = false;
  bool operator==(const Chain&) const = default;
};

/// Copies a Jetson's frames to system memory.
inline constexpr const char* kFromNvmm = "nvvidconv ! capsfilter caps=video/x-raw,format=NV12";

/// Best first.
std::vector<Chain> hardware_decoders(const Platform& platform, VideoCodec codec, int gpu);

/// From the sensor to NVMM. A size or rate of 0 is Argus's default: 1920x1080, and 30.
std::string csi_chain(const Platform& platform, int sensor, Size size, double fps);

/// The Debian package that has an element, or a decoder for a media type.
std::string package_for(const std::string& element_or_type);

/// "30/1", "30000/1001"
std::string fraction_of(double fps);

}  // namespace camlane::media
