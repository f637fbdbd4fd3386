#include <random>

#include "kernels/check/picture.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/built_ins.hpp"
#include "stages/sinks/sinks.hpp"
#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

using ::testing::ElementsAre;

/// Sinks of one run, which are given frames with the times that a test chooses.
class SinkNames : public Workspace {
 protected:
  using FrameInfo = pipeline::FrameInfo;

  /// Recorded that many milliseconds after 2026-01-01T08:00:00Z, as one of 10 a second.
  static FrameInfo recorded(int number, int milliseconds) {
    constexpr pipeline::Nanos kStart = 1767254400 * pipeline::kSecond;
    return {.number = number,
            .time = number * pipeline::kSecond / 10,
            .fps = 10,
            .recorded_utc = kStart + milliseconds * pipeline::kMillisecond};
  }

  static std::vector<FrameInfo> steady(int count) {
    std::vector<FrameInfo> frames(count);
    for (int i = 0; i < count; ++i) frames[i] = recorded(i, 100 * i);
    return frames;
  }

  /// Makes a sink, as a reload would, and closes it after these frames.
  void write_through(const std::string& output, const std::vector<FrameInfo>& frames, bool live = false) {
    const pipeline::Config config = pipeline::parse_config(
        "{cameras: ['test://'], outputs: [" + output + "]}", folder / "c.yaml", stages::built_in_catalog());
    // Claims are not what is tested here.
    auto& files = *claims_.emplace_back(std::make_unique<pipeline::FileClaims>());
    const stages::SinkSetup setup = {config.outputs[0], "a", live, files, shared_, *device_};
    const std::map<std::string, decltype(&stages::make_raw_sink)> makers = {
        {".png", stages::make_picture_sink},
        {".rgba", stages::make_raw_sink},
        {".jsonl", stages::make_jsonl_sink},
        {".mkv", stages::make_video_sink}};
    const auto sink = makers.at(fs::path(setup.output.uri).extension())(setup);
    sink->open();
    const auto pixels = sink->requirements().pixels;
    kernels::Picture picture({pixels.empty() ? kernels::PixelFormat::rgba : pixels[0], 32, 32});
    for (const FrameInfo& info : frames) {
      picture.fill_with_noise(++pictures_);
      sink->write({.view = picture.view(), .format = {picture.view().format}, .info = info}, {});
    }
    sink->finish({});
    EXPECT_EQ(sink->find_loss(), "");
  }

  [[nodiscard]] std::vector<std::string> names_in(const std::string& name) const {
    std::vector<std::string> names;
    for (const fs::path& file : files_in(name)) names.push_back(file.lexically_relative(folder / name));
    return names;
  }

  void start_another_run() { shared_ = {}; }

 private:
  std::shared_ptr<pipeline::Device> device_ = pipeline::open_device(pipeline::Backend::cpu, 0);
  std::vector<std::unique_ptr<pipeline::FileClaims>> claims_;
  stages::SharedSinkState shared_;
  int pictures_ = 0;
};

TEST_F(SinkNames, FramesOfOneMillisecondAndOfAClockThatStepsBackAllStay) {
  const std::vector frames = {recorded(0, 250), recorded(1, 250), recorded(2, 251), recorded(3, 250)};
  for (int run = 0; run < 2; ++run) {
    start_another_run();
    write_through("{uri: 'p/{time}.png', overwrite: true}", {frames.begin(), frames.end() - 1});
  }
  EXPECT_THAT(names_in("p"), ElementsAre("20260101T080000.250Z.png", "20260101T080000.250Z~2.png",
                                         "20260101T080000.251Z.png"));
  write_through("{uri: 'r/{time}/{camera}.rgba', overwrite: true}", frames);
  EXPECT_THAT(names_in("r"), ElementsAre("20260101T080000.250Z/a.rgba", "20260101T080000.250Z/a~2.rgba",
                                         "20260101T080000.250Z/a~3.rgba", "20260101T080000.251Z/a.rgba"));
}

TEST_F(SinkNames, EveryFrameKeepsAFileWhateverItsTimeAndNumber) {
  std::mt19937 random(1);
  for (const std::string name : {"{time}", "{frame}", "{time}-{frame}"}) {
    fs::remove_all(folder / "out");
    for (int sink = 0; sink < 5; ++sink) {
      std::vector<FrameInfo> frames(20);
      for (FrameInfo& frame : frames) frame = recorded(random() % 6, random() % 6);
      write_through("{uri: 'out/" + name + ".rgba', overwrite: true}", frames);
    }
    EXPECT_EQ(files_in("out").size(), 100) << name;
  }
}

TEST_F(SinkNames, ALiveRunNeitherRefusesNorReplacesWhatHasItsTime) {
  write("out/20260101T080000.000Z.png", "older");
  write_through("'out/{time}.png'", steady(1), true);
  start_another_run();
  write_through("{uri: 'out/{time}.png', overwrite: true}", steady(1), true);
  EXPECT_EQ(read("out/20260101T080000.000Z.png"), "older");
  EXPECT_EQ(files_in("out").size(), 3);
  EXPECT_THAT(error_of([&] { write_through("'out/{time}.png'", steady(1)); }), HasSubstr("exists already"));
}

TEST_F(SinkNames, ASegmentHasTheTimeOfItsFirstFrameThoughTheEncoderRunsBehind) {
  NEEDS_PROGRAM("ffprobe")
  std::vector<FrameInfo> frames = steady(40);
  // The clock goes back 2 s, inside the second segment.
  for (int i = 15; i < 40; ++i) frames[i].recorded_utc -= 2 * pipeline::kSecond;
  write_through("{uri: 'out/{time}.mkv', segment_s: 1, overwrite: true}", frames);
  EXPECT_THAT(names_in("out"), ElementsAre("20260101T080000.000Z.mkv", "20260101T080000.000Z~2.mkv",
                                           "20260101T080001.000Z.mkv", "20260101T080001.000Z~2.mkv"));
  for (const fs::path& file : files_in("out")) EXPECT_EQ(probe(file)["frames"], 10) << file;
}

TEST_F(SinkNames, SegmentsGoOnAfterTheHighestThatThisRunWrote) {
  write("out/000000.mkv", "older");
  write("out/000002.mkv", "older");
  const std::string output = "{uri: 'out/{segment}.mkv', segment_s: 1, overwrite: true}";
  write_through(output, steady(11));
  const std::string first = read("out/000000.mkv");
  EXPECT_NE(first, "older");
  // As max_gb or the user may.
  fs::remove(folder / "out/000001.mkv");
  write_through(output, steady(11));
  EXPECT_THAT(names_in("out"), ElementsAre("000000.mkv", "000002.mkv", "000003.mkv"));
  EXPECT_EQ(read("out/000000.mkv"), first);
  EXPECT_NE(read("out/000002.mkv"), "older");
}

TEST_F(SinkNames, OneLongFileGoesOnInNumberedOnes) {
  for (const std::string type : {"mkv", "rgba", "jsonl"}) {
    const std::string output = "{uri: '" + type + "/a." + type + "', overwrite: true}";
    write_through(output, steady(2));
    const std::string first = read(type + "/a." + type);
    write_through(output, steady(1));
    write_through(output, steady(1));
    EXPECT_THAT(names_in(type), ElementsAre("a." + type, "a_000001." + type, "a_000002." + type));
    EXPECT_EQ(read(type + "/a." + type), first);
  }
}

}  // namespace
}  // namespace camlane::tests
