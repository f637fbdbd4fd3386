#pragma once

#include <map>

#include "tests/support/numbered_clips.hpp"

namespace camlane::tests {

/// A run on network cameras that loop numbered clips, judged by its outputs, its recording and its report.
class WatchedCameras : public OnBackends {
 protected:
  static constexpr double kFrameSeconds = 0.04;
  static constexpr int kAnyNumberOfGaps = 1 << 20;

  /// Each camera is the inside of a YAML map. They are named cam0, cam1 and so on.
  void configure(const std::vector<std::string>& cameras) const {
    std::string config = "outputs: ['{camera}.rgba']\nrecord: {dir: rec}\nlog: {interval: 0}\ncameras:\n";
    for (const std::string& camera : cameras) config += "  - {" + camera + "}\n";
    write("c.yaml", config);
  }

  static std::string name_of(std::size_t camera) { return "cam" + std::to_string(camera); }
  [[nodiscard]] json row(std::size_t camera) const { return row_of(report()["cameras"], name_of(camera)); }
  [[nodiscard]] std::vector<int> numbers_of(std::size_t camera) const {
    return numbers_in(read(name_of(camera) + ".rgba"));
  }

  [[nodiscard]] std::vector<fs::path> segments_of(std::size_t camera) const {
    std::vector<fs::path> segments = files_in("rec");
    std::erase_if(segments,
                  [&](const fs::path& file) { return file.parent_path().filename() != name_of(camera); });
    return segments;
  }

  /// Every picture is the one that FFmpeg decodes from the whole clip, so none is half drawn.
  void expect_whole_pictures(std::size_t camera, const fs::path& clip, std::size_t first = 0,
                             double tolerance = 2) {
    // JPEG decoders may round their transforms differently.
    if (clip.filename().string().starts_with("mjpeg")) tolerance = 6;
    std::string pictures = read(name_of(camera) + ".rgba");
    std::string& reference = decoded(clip);
    const std::vector<int> numbers = numbers_in(pictures);
    for (std::size_t i = first; i < numbers.size(); ++i) {
      ASSERT_LT(numbers[i], length_of(clip)) << "picture " << i;
      ASSERT_LE(difference(picture_in(pictures, i), picture_in(reference, numbers[i])), tolerance)
          << "picture " << i << ", which shows " << numbers[i];
    }
  }

  /// On one connection. A busy machine may cost a live output some frames, but only ones counted as overload.
  void expect_unbroken(std::size_t camera, const fs::path& clip, int frames) {
    const json counts = row(camera);
    EXPECT_EQ(counts["reconnects"], 0);
    EXPECT_FALSE(counts["dropped"].contains("packet_loss")) << counts["dropped"];
    const std::vector<int> numbers = numbers_of(camera);
    EXPECT_GE(numbers.size(), frames / 3) << counts;
    EXPECT_LE(missing_from(numbers, clip), overload_of(camera)) << ::testing::PrintToString(numbers);
    expect_whole_pictures(camera, clip);
  }

  /// One segment has every frame, at the camera's own spacing but for so many gaps.
  void expect_even_recording(std::size_t camera, const fs::path& clip, int frames, int uneven_gaps = 0) {
    const std::vector<fs::path> segments = segments_of(camera);
    ASSERT_EQ(segments.size(), 1);
    std::vector<int> numbers = numbers_by_ffmpeg(segments[0]);
    std::vector<double> times = frame_times(segments[0]);
    // The run may end between a reference and the B-frames that are shown before it.
    const int judged = frames - 3;
    ASSERT_GE(std::min(numbers.size(), times.size()), judged);
    numbers.resize(judged);
    times.resize(judged);
    EXPECT_EQ(missing_from(numbers, clip), 0) << ::testing::PrintToString(numbers);

    std::vector<double> gaps;
    for (int i = 1; i < judged; ++i) gaps.push_back(times[i] - times[i - 1]);
    const auto is_uneven = [](double gap) { return std::abs(gap - kFrameSeconds) > kFrameSeconds / 5; };
    EXPECT_GT(std::ranges::min(gaps), 0) << ::testing::PrintToString(gaps);
    EXPECT_LE(std::ranges::count_if(gaps, is_uneven), uneven_gaps) << ::testing::PrintToString(gaps);
    EXPECT_NEAR(times.back(), (judged - 1) * kFrameSeconds, 1.0);
  }

  /// How many frames lie between these. One that repeats or goes back counts as most of the clip.
  int missing_from(const std::vector<int>& numbers, const fs::path& clip) {
    const int length = length_of(clip);
    int missing = 0;
    for (std::size_t i = 1; i < numbers.size(); ++i)
      missing += (numbers[i] - numbers[i - 1] - 1 + length) % length;
    return missing;
  }

  [[nodiscard]] int overload_of(std::size_t camera) const {
    const json dropped = row(camera)["dropped"];
    int total = dropped.value("queue_full", 0) + dropped.value("decoder_slow", 0);
    const json outputs = report()["outputs"];
    for (const json& output : outputs) total += output["dropped"].value("queue_full", 0);
    return total;
  }

 private:
  static constexpr std::size_t kPictureBytes = std::size_t{4} * kClipWidth * kClipHeight;

  static cv::Mat picture_in(std::string& pictures, std::size_t index) {
    return {kClipHeight, kClipWidth, CV_8UC4, &pictures[index * kPictureBytes]};
  }

  int length_of(const fs::path& clip) { return static_cast<int>(decoded(clip).size() / kPictureBytes); }

  std::string& decoded(const fs::path& clip) {
    std::string& pictures = decoded_[clip];
    if (pictures.empty()) {
      pictures =
          expect(0, "ffmpeg -v error -i " + in_quotes(clip) +
                        " -sws_flags neighbor+accurate_rnd+full_chroma_int -pix_fmt rgba -f rawvideo -")
              .out;
    }
    return pictures;
  }

  std::map<fs::path, std::string> decoded_;
};

}  // namespace camlane::tests

#define ON_THE_CPU(suite)                                       \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("cpu"), \
                           [](const auto& backend) { return backend.param; })
