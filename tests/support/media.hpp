#pragma once

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/support/workspace.hpp"

namespace camlane::tests {

inline cv::Mat picture_at(const fs::path& path, int flags = cv::IMREAD_COLOR) {
  cv::Mat picture = cv::imread(path, flags);
  if (picture.empty()) throw std::runtime_error("cannot read " + path.string());
  return picture;
}

inline double difference(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF); }

/// The blur hides how chroma was scaled up, which differs from one correct program to the next.
inline double blurred_psnr(const cv::Mat& a, const cv::Mat& b) {
  cv::Mat first;
  cv::Mat second;
  cv::blur(a, first, {7, 7});
  cv::blur(b, second, {7, 7});
  return cv::PSNR(first, second);
}

inline cv::Mat noise(cv::Size size, int seed, int type = CV_8UC3) {
  cv::Mat picture(size, type);
  cv::RNG(seed).fill(picture, cv::RNG::UNIFORM, 0, CV_MAT_DEPTH(type) == CV_16U ? 65536 : 256);
  return picture;
}

inline std::string shared_video(const std::string& name) { return in_quotes(data_folder() / "video" / name); }

/// What ffprobe says of a file's video stream, with `frames` as counted.
inline json probe(const fs::path& file) {
  const Outcome outcome =
      Process("/tmp",
              "ffprobe -v error -select_streams v:0 -count_frames -show_streams -of json " + in_quotes(file))
          .wait();
  if (outcome.status != 0) throw std::runtime_error("ffprobe: " + outcome.err);
  json stream = json::parse(outcome.out).at("streams").at(0);
  stream["frames"] = std::stoi(stream.value("nb_read_frames", "0"));
  return stream;
}

/// Each frame's time from the first, in seconds.
inline std::vector<double> frame_times(const fs::path& file) {
  const Outcome outcome =
      Process("/tmp",
              "ffprobe -v error -select_streams v:0 -show_entries frame=pts_time,pkt_pts_time -of json " +
                  in_quotes(file))
          .wait();
  const json frames = json::parse(outcome.out).at("frames");
  // The second is FFmpeg 4.4's name for it.
  const auto time_of = [](const json& frame) {
    return std::stod(frame.value("pts_time", frame.value("pkt_pts_time", "")));
  };
  std::vector<double> times;
  for (const json& frame : frames) times.push_back(time_of(frame) - time_of(frames[0]));
  return times;
}

inline int total_of(const json& drops) {
  int total = 0;
  for (const json& count : drops) total += count.get<int>();
  return total;
}

inline int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

inline const std::string kSmallCamera = "uri: 'test://', width: 96, height: 64";
inline const std::string kQuickCamera = kSmallCamera + ", live: false";

}  // namespace camlane::tests
