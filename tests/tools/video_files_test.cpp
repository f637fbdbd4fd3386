#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

struct Clip {
  std::string name;
  int frames;
  cv::Size size;
  /// As FFmpeg names it: the stream's tag, or the rule for untagged video.
  std::string matrix;
  /// FFmpeg's arguments, for a clip that the test makes.
  std::string recipe = {};
};

std::string made(cv::Size size, const std::string& options, int frames = 4) {
  return "-f lavfi -i testsrc2=s=" + std::to_string(size.width) + "x" + std::to_string(size.height) +
         ":r=25 -frames:v " + std::to_string(frames) + " " + options;
}

std::vector<Clip> shared_clips() {
  return {{"car-detection.mp4", 377, {768, 432}, "auto"},
          {"bottle-detection.mp4", 1189, {640, 360}, "bt601"},
          {"sample.mp4", 30, {1080, 720}, "bt709"},
          {"sample.mkv", 30, {1080, 720}, "bt709"},
          {"sample.flv", 30, {1080, 720}, "bt709"},
          {"sample_fragmented.mp4", 30, {1080, 720}, "bt709"},
          {"sample_portrait.mp4", 30, {720, 1080}, "bt709"},
          {"sample_av1.mp4", 30, {1080, 720}, "bt709"},
          {"sample.avi", 96, {960, 400}, "bt601"},
          {"sample_h264.ts", 30, {854, 480}, "auto"},
          {"sample_h262_mpeg_audio.ts", 3, {640, 426}, "auto"},
          {"bbb_642x642_768kbps_30fps_vp9.webm", 90, {642, 642}, "bt709"},
          {"bear-vp9-odd-dimensions.webm", 30, {161, 121}, "auto"},
          {"bbb_800x640_768kbps_30fps_avc_pyramid_3b.mp4", 120, {800, 640}, "bt709"},
          {"bt601.mp4", 30, {360, 240}, "auto"},
          {"h265_with_metadata_track.mp4", 3, {1080, 1920}, "auto"},
          {"hlg10-color-test.mp4", 9, {1920, 1080}, "auto"},
          {"bt709_full_range.mp4", 30, {1280, 720}, "auto"},
          {"h264_10bits.mp4", 30, {200, 200}, "auto"}};
}

std::vector<Clip> made_clips() {
  const cv::Size small(320, 240);
  std::vector<Clip> clips = {
      {"wide.mp4", 4, {1818, 200}, "bt601", made({1818, 200}, "-pix_fmt yuv420p")},
      {"narrow.mp4", 4, {406, 720}, "bt709", made({406, 720}, "-pix_fmt yuv420p")},
      {"untagged-uhd.mp4", 1, {256, 2160}, "bt709", made({256, 2160}, "-pix_fmt yuv420p", 1)},
      {"untagged-576.mp4", 1, {256, 576}, "bt601", made({256, 576}, "-pix_fmt yuv420p", 1)},
      {"422.avi", 4, small, "auto", made(small, "-c:v mjpeg -pix_fmt yuvj422p")},
      {"420.avi", 4, small, "auto", made(small, "-c:v mjpeg -pix_fmt yuvj420p")},
      {"444.mp4", 4, small, "auto", made(small, "-pix_fmt yuv444p")},
      {"grey.mkv", 4, small, "auto", made(small, "-c:v ffv1 -pix_fmt gray")},
      {"grey.mp4", 4, small, "auto", made(small, "-pix_fmt gray")},
      {"ten-bit.mp4", 4, small, "auto",
       made(small, "-c:v libx265 -x265-params log-level=error -pix_fmt yuv420p10le")},
      {"ten-bit-422.mp4", 4, small, "auto", made(small, "-pix_fmt yuv422p10le")},
      {"interlaced.ts", 4, small, "auto", made(small, "-pix_fmt yuv420p -flags +ildct+ilme -top 1")},
      {"bare.h264", 4, small, "auto", made(small, "-pix_fmt yuv420p")},
      {"late-start.ts", 4, small, "auto", made(small, "-pix_fmt yuv420p -output_ts_offset 50000")},
      {"late-start.mkv", 4, small, "auto", made(small, "-pix_fmt yuv420p -output_ts_offset 50000")}};
  for (const auto& [matrix, tag] : {std::pair<std::string, std::string>{"bt601", "smpte170m"},
                                    {"bt709", "bt709"},
                                    {"bt2020", "bt2020nc"}}) {
    for (const std::string range : {"tv", "pc"}) {
      for (const cv::Size size : {small, cv::Size(256, 1080)}) {
        clips.push_back({matrix + "-" + range + "-" + std::to_string(size.height) + ".mp4", 1, size, "auto",
                         made(size,
                              "-vf scale=out_color_matrix=" + matrix + ":out_range=" + range +
                                  " -pix_fmt yuv420p -colorspace " + tag + " -color_range " + range,
                              1)});
      }
    }
  }
  return clips;
}

class VideoFiles : public OnBackends {
 protected:
  void SetUp() override {
    write("c.yaml", "cameras: [{name: cam, uri: x}]\noutputs: [{uri: 'out/{frame}.png', every: 1000}]");
    OnBackends::SetUp();
  }

  /// All in one run, each as a camera. A clip without a recipe is a shared one.
  void expect_as_ffmpeg(const std::vector<Clip>& clips) {
    json cameras;
    for (const Clip& clip : clips) {
      const fs::path file =
          clip.recipe.empty() ? data_folder() / "video" / clip.name : from_ffmpeg(clip.name, clip.recipe);
      const fs::path reference =
          from_ffmpeg(clip.name + ".png", "-i " + in_quotes(file) +
                                              " -frames:v 1 -vf scale=in_color_matrix=" + clip.matrix +
                                              ":flags=accurate_rnd+full_chroma_int -pix_fmt rgb24");
      SKIP_UNLESS(!reference.empty(), "ffmpeg", "CI")
      cameras.push_back({{"name", clip.name}, {"uri", file}});
    }
    for (const std::string decoder : {"software", "auto"}) {
      if (decoder == "auto" && !on_gpu()) continue;
      for (json& camera : cameras) camera["decoder"] = decoder;
      write("c.yaml",
            "cameras: " + cameras.dump() + "\noutputs: [{uri: 'out/{camera}/{frame}.png', every: 10000}]");
      expect(0, camlane("run c.yaml"));
      for (const Clip& clip : clips) expect_first_frame_and_count(clip);
    }
  }

  void expect_first_frame_and_count(const Clip& clip) const {
    const json row = row_of(report()["cameras"], clip.name);
    SCOPED_TRACE(clip.name + " by " + row["decoder"].dump());
    EXPECT_EQ(row["frames_out"], clip.frames);
    const cv::Mat first = picture_at(folder / "out" / clip.name / "000000.png");
    ASSERT_EQ(first.size(), clip.size);
    // At an odd size FFmpeg's chroma drifts; the test of odd sizes has the standard's formula.
    EXPECT_GT(blurred_psnr(first, picture_at(cache_folder() / (clip.name + ".png"))),
              clip.size.width % 2 == 0 ? 40 : 35);
  }
};
ON_BOTH_BACKENDS(VideoFiles);

#define MADE_CLIP(variable, name, arguments)              \
  const fs::path variable = from_ffmpeg(name, arguments); \
  SKIP_UNLESS(!(variable).empty(), "ffmpeg", "CI")

TEST_P(VideoFiles, RealOnesGiveFfmpegsFramesAndPicture) {
  NEEDS_DATA()
  expect_as_ffmpeg(shared_clips());
}

TEST_P(VideoFiles, ARateThatIsOnlyTheContainersClockIsMeasured) {
  NEEDS_DATA()
  MADE_CLIP(fast, "1000fps.mkv", "-f lavfi -i testsrc2=s=64x48:r=1000 -frames:v 50")
  const fs::path videos = data_folder() / "video";
  write("c.yaml", "cameras: [{name: cam}]\nstages: [{type: resize, width: 64}]");
  for (const auto& [file, fps, frames] :
       {std::tuple{videos / "sample.mkv", 30, 30}, {videos / "sample.flv", 30, 30}, {fast, 1000, 50}}) {
    for (const std::string& command : {"camlane replay c.yaml " + in_quotes(file),
                                       "cat " + in_quotes(file) + " | camlane replay c.yaml -"}) {
      expect(0, command + " --output - > o.y4m");
      const json written = probe(folder / "o.y4m");
      const std::string rate = written["r_frame_rate"];
      EXPECT_NEAR(std::stod(rate) / std::stod(rate.substr(rate.find('/') + 1)), fps, 0.1) << command;
      EXPECT_EQ(written["frames"], frames) << command;
    }
  }
}

TEST_P(VideoFiles, EveryLayoutAndColourGivesFfmpegsPicture) { expect_as_ffmpeg(made_clips()); }

/// Sets the track's matrix. No flag of FFmpeg's does that in both version 4 and version 7.
std::string turned(std::string mp4, int degrees) {
  constexpr std::size_t kMatrixAt = 44;
  const std::size_t matrix = mp4.rfind("tkhd") + kMatrixAt;
  const long cosine = std::lround(std::cos(degrees * CV_PI / 180));
  const long sine = std::lround(std::sin(degrees * CV_PI / 180));
  // The whole parts of big-endian 16.16 numbers.
  for (const auto& [place, value] : {std::pair{0, cosine}, {1, sine}, {3, -sine}, {4, cosine}}) {
    mp4[matrix + 4 * place] = static_cast<char>(value >> 8);
    mp4[matrix + 4 * place + 1] = static_cast<char>(value);
  }
  return mp4;
}

TEST_P(VideoFiles, ComeOutUpright) {
  MADE_CLIP(plain, "plain.mp4", made({320, 240}, "-pix_fmt yuv420p"))
  std::vector<Clip> clips;
  for (const int degrees : {0, 90, 180, 270}) {
    clips.push_back(
        {"turned-" + std::to_string(degrees) + ".mp4", 4,
         degrees % 180 == 0 ? cv::Size(320, 240) : cv::Size(240, 320), "auto",
         "-i " + in_quotes(write(std::to_string(degrees) + ".mp4", turned(read_file(plain), degrees))) +
             " -c copy"});
  }
  expect_as_ffmpeg(clips);
}

TEST_P(VideoFiles, AnOddSizeFollowsTheStandardsFormula) {
  const cv::Mat luma = noise({35, 21}, 1, CV_8U);
  const cv::Mat chroma = noise({18, 22}, 2, CV_8U);
  write("odd.yuv",
        std::string(luma.ptr<char>(), luma.total()) + std::string(chroma.ptr<char>(), chroma.total()));
  MADE_CLIP(file, "odd.webm", "-f rawvideo -s 35x21 -i odd.yuv -c:v libvpx-vp9 -lossless 1")
  expect(0, camlane("replay c.yaml " + in_quotes(file)));
  cv::Mat_<cv::Vec3b> expected(luma.size());
  for (int y = 0; y < luma.rows; ++y) {
    for (int x = 0; x < luma.cols; ++x) {
      const double level = (luma.at<uchar>(y, x) - 16) * 255 / 219.0;
      const double blue = (chroma.at<uchar>(y / 2, x / 2) - 128) * 255 / 224.0;
      const double red = (chroma.at<uchar>(11 + y / 2, x / 2) - 128) * 255 / 224.0;
      expected(y, x) =
          cv::Vec3d(level + 1.772 * blue, level - 0.344136 * blue - 0.714136 * red, level + 1.402 * red);
    }
  }
  EXPECT_LE(difference(picture_at(folder / "out/000000.png"), expected), 1);
}

TEST_P(VideoFiles, ASizeChangeLosesNoFrame) {
  MADE_CLIP(small, "part-small.h264", made({320, 240}, "-pix_fmt yuv420p", 10))
  MADE_CLIP(large, "part-large.h264", made({640, 360}, "-pix_fmt yuv420p", 10))
  write("both.h264", read_file(small) + read_file(large));
  expect(0, camlane("replay c.yaml both.h264 --output 'all/{frame}.png' --output all.rgba --output all.mp4"));
  ASSERT_EQ(files_in("all").size(), 20);
  EXPECT_EQ(picture_at(files_in("all")[9]).size(), cv::Size(320, 240));
  EXPECT_EQ(picture_at(files_in("all")[10]).size(), cv::Size(640, 360));
  EXPECT_EQ(fs::file_size(folder / "all.rgba"), 20 * 320 * 240 * 4);
  expect(0, camlane("replay c.yaml all.mp4"));
  EXPECT_EQ(report()["cameras"][0]["frames_out"], 20);
}

TEST_P(VideoFiles, StartSeeksToTheFrame) {
  MADE_CLIP(file, "groups.mp4", made({160, 96}, "-pix_fmt yuv420p -g 12 -bf 3", 50))
  expect(0, camlane("replay c.yaml " + in_quotes(file) + " --output 'all/{frame}.png'"));
  for (const auto& [start, first] : {std::pair<std::string, int>{"0.48", 12}, {"1.01", 26}, {"1.4", 35}}) {
    expect(0, camlane("replay c.yaml " + in_quotes(file) + " --start " + start +
                      " --duration 0.2 --output '" + start + "/{frame}.png'"));
    const std::vector<fs::path> part = files_in(start);
    ASSERT_EQ(part.size(), 5) << start;
    EXPECT_EQ(part[0].filename(), files_in("all")[first].filename());
    EXPECT_EQ(difference(picture_at(part[0]), picture_at(files_in("all")[first])), 0);
  }
}

TEST_P(VideoFiles, ALoopRepeatsEveryFrame) {
  for (const std::string extension : {"mp4", "ts", "h264"}) {
    MADE_CLIP(file, "looped." + extension, made({160, 96}, "-pix_fmt yuv420p", 7))
    expect(0,
           camlane("run c.yaml --set cameras.0.loop=yes --frames 21 --output all.rgba --set cameras.0.uri=" +
                   in_quotes(file)));
    const std::string bytes = read("all.rgba");
    ASSERT_EQ(bytes.size(), 21 * 160 * 96 * 4) << extension;
    EXPECT_TRUE(bytes.substr(0, bytes.size() / 3) == bytes.substr(2 * bytes.size() / 3)) << extension;
  }
}

TEST_P(VideoFiles, ADamagedOneGivesWhatCanBeReadAndSaysWhere) {
  for (const std::string extension : {"mp4", "mkv", "ts"}) {
    MADE_CLIP(
        file, "whole." + extension,
        made({320, 240},
             std::string("-pix_fmt yuv420p -g 10") + (extension == "mp4" ? " -movflags faststart" : ""), 100))
    const std::string whole = read_file(file);
    std::string corrupt = whole;
    const cv::Mat junk = noise({3000, 1}, 3, CV_8U);
    corrupt.replace(whole.size() / 2, junk.total(), junk.ptr<char>(), junk.total());
    for (const auto& [name, bytes] : {std::pair{"cut." + extension, whole.substr(0, whole.size() / 2 + 7)},
                                      {"corrupt." + extension, corrupt}}) {
      write(name, bytes);
      EXPECT_THAT(expect(1, camlane("replay c.yaml --set cameras.0.decoder=software " + name)).err,
                  ::testing::ContainsRegex(name + " is (truncated|damaged).* at frame [0-9]+"));
      EXPECT_GT(report()["cameras"][0]["frames_out"], 30) << name;
    }
  }
}

TEST_P(VideoFiles, HardwareDecodesWhatItCanAndTheRestFallsBack) {
  MADE_CLIP(plain, "plain.mp4", made({320, 240}, "-pix_fmt yuv420p"))
  MADE_CLIP(exotic, "ten-bit-422.mp4", made({320, 240}, "-pix_fmt yuv422p10le"))
  EXPECT_THAT(expect(2, camlane("replay c.yaml --set cameras.0.decoder=hardware " + in_quotes(exotic))).err,
              HasSubstr("decoder: hardware is set"));
  const Outcome fallen = expect(0, camlane("replay c.yaml " + in_quotes(exotic)));
  EXPECT_EQ(report()["cameras"][0]["decoder"], "avdec_h264");
  if (!on_gpu()) return;
  EXPECT_EQ(count_of(fallen.err, "falling back to software"), 1);
  MADE_CLIP(h265, "plain-h265.mp4",
            made({320, 240}, "-c:v libx265 -x265-params log-level=error -pix_fmt yuv420p"))
  MADE_CLIP(vp9, "plain-vp9.webm", made({320, 240}, "-pix_fmt yuv420p"))
  MADE_CLIP(jpeg, "420.avi", made({320, 240}, "-c:v mjpeg -pix_fmt yuvj420p"))
  for (const auto& [file, decoder] :
       {std::pair{plain, "nvh264dec"}, {h265, "nvh265dec"}, {vp9, "nvvp9dec"}, {jpeg, "nvjpegdec"}}) {
    expect(0, camlane("replay c.yaml " + in_quotes(file)));
    EXPECT_EQ(report()["cameras"][0]["decoder"], decoder);
    EXPECT_THAT(report()["stages"].dump(), Not(HasSubstr("upload"))) << decoder;
  }
}

class Unreadable : public Workspace {
 protected:
  std::string refusal_of(const std::string& file) {
    write("c.yaml", "cameras: [x]");
    return expect(2, "timeout 60 camlane replay c.yaml --backend cpu " + file).err;
  }
};

TEST_F(Unreadable, EachKindOfFileHasItsOwnMessage) {
  NEEDS_DATA()
  write("empty.mp4", "");
  write("text.mp4", "These are notes.\n");
  const cv::Mat junk = noise({9000, 1}, 4, CV_8U);
  write("junk.mp4", std::string(junk.ptr<char>(), junk.total()));
  MADE_CLIP(whole, "plain.mp4", made({320, 240}, "-pix_fmt yuv420p"))
  write("crashed.mp4", read_file(whole).substr(0, read_file(whole).find("moov") - 4));
  EXPECT_THAT(refusal_of("empty.mp4"), HasSubstr("empty.mp4 is empty"));
  EXPECT_THAT(refusal_of("text.mp4"), HasSubstr("is a text file"));
  EXPECT_THAT(refusal_of("junk.mp4"), HasSubstr("is not a video"));
  EXPECT_THAT(refusal_of("crashed.mp4"), HasSubstr("its writer crashed"));
  EXPECT_THAT(refusal_of("absent.mp4"), HasSubstr("absent.mp4: no such file"));
  EXPECT_THAT(refusal_of(shared_video("sample_audio_only.mp4")), HasSubstr("no video"));
  write("c.yaml", "backend: cpu\ncameras: ['gst:videotestsrc ! x264enc']");
  EXPECT_THAT(expect(2, "GST_PLUGIN_FEATURE_RANK=avdec_h264:0,openh264dec:0 camlane run c.yaml").err,
              HasSubstr("install gstreamer1.0-libav"));
}

TEST_P(VideoFiles, NamesAreNeverSyntax) {
  MADE_CLIP(file, "plain.mp4", made({320, 240}, "-pix_fmt yuv420p"))
  for (const std::string name : {"a b ! fakesink", "#1 100%d %20", "it's \"so\"", "カメラ Ü ${HOME}"}) {
    write(name + ".MP4", read_file(file));
    expect(0, camlane("replay c.yaml " + in_quotes(name + ".MP4") + " --output " +
                      in_quotes(name.substr(0, name.find('$')) + " out.MKV")));
    EXPECT_EQ(report()["outputs"][0]["frames"], 4);
    EXPECT_GT(fs::file_size(folder / (name.substr(0, name.find('$')) + " out.MKV")), 1000);
  }
}

TEST_P(VideoFiles, AnOutputKeepsTimingShapeAndColour) {
  NEEDS_PROGRAM("ffprobe")
  MADE_CLIP(file, "uneven.mkv",
            made({320, 240},
                 "-vf 'setpts=N*N/(50*TB)+N/(25*TB)+900/TB,setsar=4/3' -vsync vfr -enc_time_base 1/1000 "
                 "-pix_fmt yuv420p",
                 12))
  const std::vector<double> times = frame_times(file);
  for (const std::string name : {"o.mp4", "o.mkv", "o.ts"}) {
    SCOPED_TRACE(name);
    expect(0, camlane("replay c.yaml " + in_quotes(file) + " --output " + name));
    EXPECT_THAT(frame_times(folder / name), ::testing::Pointwise(::testing::DoubleNear(0.002), times));
    const json stream = probe(folder / name);
    // Matroska stores a whole number of pixels to display.
    EXPECT_THAT(stream["sample_aspect_ratio"], ::testing::AnyOf("4:3", "213:160"));
    EXPECT_EQ(stream["color_space"], "smpte170m");
    EXPECT_EQ(stream["color_range"], "tv");
  }
}

TEST_P(VideoFiles, FourFeedsOfDifferentKindsAreFilteredAsOpenCvDoes) {
  NEEDS_DATA()
  write("c.yaml", R"(
cameras: [{name: a, uri: x}, {name: b, uri: x}, {name: c, uri: x}, {name: d, uri: x}]
stages: [{type: rgba}, {type: bilateral, name: smooth}]
outputs: [{uri: "out/{camera}.mp4"}, {uri: "raw/{camera}_{frame}.png", from: rgba, every: 25}, {uri: "smooth/{camera}_{frame}.png", every: 25}])");
  expect(0, camlane("replay c.yaml " + shared_video("bt601.mp4") +
                    " d=" + shared_video("sample_h262_mpeg_audio.ts") + " " +
                    shared_video("bear-vp9-odd-dimensions.webm") + " " + shared_video("sample_h264.ts")));
  EXPECT_EQ(report()["outputs"][0]["frames"], 93);
  EXPECT_EQ(row_of(report()["cameras"], "d")["frames_out"], 3);
  ASSERT_EQ(files_in("raw").size(), 7);
  for (const fs::path& raw : files_in("raw")) {
    cv::Mat expected;
    cv::bilateralFilter(picture_at(raw), expected, 9, 15, 15);
    EXPECT_LE(difference(picture_at(folder / "smooth" / raw.filename()), expected), 1) << raw;
  }
}

}  // namespace

}  // namespace camlane::tests
