#pragma once

#include <numeric>

#include "tests/support/media.hpp"

// Clips whose frames show their own number, as ten bars.
namespace camlane::tests {

/// The smallest that NVDEC takes in every codec.
inline constexpr int kClipWidth = 160;
inline constexpr int kClipHeight = 144;

inline const std::string kX264 = "-c:v libx264 -preset veryfast -threads 1 -sc_threshold 0 -b_strategy 0";
inline const std::string kX265 =
    "-c:v libx265 -preset ultrafast -x265-params log-level=error:pools=none:scenecut=0:b-adapt=0";

/// FFmpeg's arguments, at 25 frames a second. Below the bars moves a pattern, which needs its references
/// right.
inline std::string numbered(int frames, const std::string& options, int first = 0) {
  return "-f lavfi -i "
         "'testsrc2=s=160x48:r=25[below];color=s=10x2:r=25,format=gray,geq=lum=30+190*mod(floor((N+" +
         std::to_string(first) +
         ")/2^X)\\,2),scale=160:96:flags=neighbor,format=yuv420p[bars];[bars][below]vstack' -frames:v " +
         std::to_string(frames) + " " + options;
}

/// Only two passes give VP9 hidden frames. With more than one layer, they are shown later by packets of one
/// byte.
inline std::string numbered_with_hidden_frames(int frames, int layers) {
  const std::string arguments =
      numbered(frames, "-c:v libvpx-vp9 -cpu-used 2 -b:v 100k -g 30 -auto-alt-ref " + std::to_string(layers));
  return arguments + " -pass 1 -f null - && ffmpeg -v error -y " + arguments + " -pass 2";
}

/// Of raw frames with so many bytes a pixel.
inline std::vector<int> numbers_in(const std::string& frames, int channels = 4) {
  const std::size_t frame_bytes = kClipWidth * kClipHeight * channels;
  std::vector<int> numbers(frames.size() / frame_bytes);
  for (std::size_t frame = 0; frame < numbers.size(); ++frame) {
    for (int bit = 0; bit < 10; ++bit) {
      const auto level = static_cast<std::uint8_t>(
          frames[frame * frame_bytes + (48 * kClipWidth + 16 * bit + 8) * channels]);
      numbers[frame] |= level > 125 ? 1 << bit : 0;
    }
  }
  return numbers;
}

inline std::vector<int> numbers_by_ffmpeg(const fs::path& file) {
  return numbers_in(Process("/tmp", "ffmpeg -v quiet -i " + in_quotes(file) +
                                        " -map 0:v:0 -vsync 0 -f rawvideo -pix_fmt gray -")
                        .wait()
                        .out,
                    1);
}

inline std::vector<int> counting(int first, int end) {
  std::vector<int> numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace camlane::tests
