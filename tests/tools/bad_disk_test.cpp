// What goes wrong under files that are being written: they are deleted, the disk fills, another instance
// comes.

#include <httplib.h>

#include <csignal>
#include <set>

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

using ::testing::AllOf;
using ::testing::Contains;

class BadDisk : public Workspace {
 protected:
  void SetUp() override { NEEDS_PROGRAM("ffprobe") }

  void configure(const std::string& camera, const std::string& rest) const {
    write("c.yaml", "backend: cpu\nlog: {interval: 0}\ncameras: [{name: a, " + camera + "}]\n" + rest);
  }

  [[nodiscard]] bool holds(const fs::path& file, std::uintmax_t bytes) const {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(folder / file, error);
    return !error && size >= bytes;
  }

  /// Of all the runs in a folder.
  [[nodiscard]] std::vector<fs::path> segments_in(const std::string& name) const {
    std::vector<fs::path> files = files_in(name);
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".mkv"; });
    return files;
  }

  [[nodiscard]] int frames_in(const std::string& name) const {
    int frames = 0;
    for (const fs::path& segment : segments_in(name)) frames += probe(segment)["frames"].get<int>();
    return frames;
  }

  /// Each line's event, or for an outage its reason.
  [[nodiscard]] std::vector<std::string> events_in(const std::string& name) const {
    std::istringstream lines(read_file(files_in(name).back()));
    std::vector<std::string> events;
    for (std::string text; std::getline(lines, text);) {
      const json line = json::parse(text);
      events.push_back(line.value("reason", line.value("event", "header")));
    }
    return events;
  }

  /// In one step, so that the program cannot write in it meanwhile.
  void delete_folder(const std::string& name) const {
    fs::rename(folder / name, folder / "deleted");
    fs::remove_all(folder / "deleted");
  }

  /// Makes `disk` a small file system, which lasts as long as the result. Null where that is not allowed.
  [[nodiscard]] std::unique_ptr<Process> mount_disk() const {
    fs::create_directory(folder / "mounted");
    auto holder = start(
        "unshare -Urm sh -c 'mount -t tmpfs -o size=1m tmpfs mounted && ln -s /proc/$$/cwd/mounted disk && "
        "exec sleep 600'");
    const auto is_there = [&] {
      std::error_code error;
      return fs::is_directory(folder / "disk", error);
    };
    if (!eventually([&] { return is_there() || !holder->log().empty(); }) || !is_there()) return nullptr;
    return holder;
  }

  void fill_disk() const { expect(1, "cat /dev/zero >> disk/filler"); }

  httplib::Response get(const char* path) {
    const httplib::Result result = httplib::Client("127.0.0.1", std::stoi(port)).Get(path);
    return result ? *result : httplib::Response();
  }

  const std::string port = free_port();
};

TEST_F(BadDisk, DeletedFoldersAreReportedAndWritingGoesOn) {
  configure(kSmallCamera,
            "outputs: [out/o.mp4, out/o.rgba, 'out/{frame}.png', 'out/{frame}/f.rgba']\nrecord: {dir: rec, "
            "max_gb: 1}");
  const auto running = start("camlane run c.yaml --report r.json --web " + port);
  const auto all_are_written = [&] {
    return holds("out/o.mp4", 3000) && holds("out/o.rgba", 1) && !segments_in("rec").empty();
  };
  ASSERT_TRUE(eventually([&] { return all_are_written() && get("/healthz").status == 200; }));
  delete_folder("out");
  delete_folder("rec");
  ASSERT_TRUE(eventually(all_are_written)) << running->log();
  EXPECT_EQ(get("/healthz").status, 503);
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("index.jsonl was deleted"), HasSubstr("000000.mkv was deleted")));
  const json outputs = report()["outputs"];
  for (const json& output : outputs)
    EXPECT_THAT(output.value("error", ""), HasSubstr("was deleted")) << output;
  EXPECT_GT(probe(folder / "out/o.mp4")["frames"], 0);
  EXPECT_EQ(fs::file_size(folder / "out/o.rgba") % (96 * 64 * 4), 0);
  EXPECT_EQ(events_in("rec").back(), "end");
  expect(0, "camlane replay c.yaml rec --output null --report r.json");
  EXPECT_EQ(report()["cameras"][0]["frames_out"], frames_in("rec"));

  // The ledger was written again too.
  expect(0, "camlane run c.yaml --frames 3 --output null --set record.max_gb=0.000001");
  EXPECT_THAT(segments_in("rec"), ::testing::SizeIs(1));
}

TEST_F(BadDisk, AReplacedFileIsLeftAloneAndADeletedIndexComesBackWhole) {
  configure(kSmallCamera, "outputs: [o.mkv, o.rgba]\nrecord: {dir: rec, segment_s: 0.2}");
  const auto running = start("camlane run c.yaml --overwrite --report r.json");
  ASSERT_TRUE(
      eventually([&] { return holds("o.mkv", 1) && holds("o.rgba", 1) && segments_in("rec").size() > 2; }));
  for (const char* name : {"o.mkv", "o.rgba"}) fs::rename(write("other", "theirs"), folder / name);
  fs::remove(files_in("rec").back());
  ASSERT_TRUE(eventually([&] { return holds("o_000001.mkv", 1) && holds("o_000001.rgba", 1); }))
      << running->log();
  EXPECT_EQ(running->interrupt().status, 1);
  EXPECT_EQ(read("o.mkv") + read("o.rgba"), "theirstheirs");
  EXPECT_GT(probe(folder / "o_000001.mkv")["frames"], 0);
  const json frames = report()["cameras"][0]["frames_received"];
  EXPECT_EQ(report()["recordings"][0]["frames"], frames);
  expect(0, "camlane replay c.yaml rec --output null --report r.json");
  EXPECT_EQ(report()["cameras"][0]["frames_out"], frames);
}

TEST_F(BadDisk, ADeletedStatsFileIsReportedAndBegunAgain) {
  configure(kSmallCamera, "stages: [{type: stats, file: out/s.csv}]");
  const auto running = start("camlane run c.yaml");
  ASSERT_TRUE(eventually([&] { return holds("out/s.csv", 200); }));
  delete_folder("out");
  ASSERT_TRUE(eventually([&] { return holds("out/s.csv", 200); })) << running->log();
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("s.csv was deleted"));
  EXPECT_TRUE(read("out/s.csv").starts_with("camera,frame,"));
}

TEST_F(BadDisk, AFragmentStartsAgainWhenItsFileIsDeleted) {
  configure(kSmallCamera,
            "outputs: ['gst:jpegenc ! matroskamux ! filesink buffer-mode=unbuffered location=out/o.mkv']");
  fs::create_directory(folder / "out");
  const auto running = start("camlane run c.yaml");
  ASSERT_TRUE(eventually([&] { return holds("out/o.mkv", 10'000); }));
  delete_folder("out");
  ASSERT_TRUE(eventually([&] { return holds("out/o.mkv", 1); })) << running->log();
  const Outcome outcome = running->interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out/o.mkv was deleted"));
  EXPECT_GT(probe(folder / "out/o.mkv")["frames"], 0);
}

TEST_F(BadDisk, WhatOneCameraPrunesIsNoLossToAnother) {
  write("c.yaml",
        "backend: cpu\nx-a: &a {" + kQuickCamera +
            "}\ncameras: [*a, *a, *a, *a, *a, *a]\nrecord: {dir: rec, segment_s: 0.1, max_gb: 0.000001}");
  for (int run = 0; run < 5; ++run) expect(0, "camlane run c.yaml --frames 7");
}

TEST_F(BadDisk, FinishedFilesMayBeTakenAway) {
  configure(kSmallCamera,
            "outputs: [{uri: 'video/{segment}.mkv', segment_s: 0.2}, 'pictures/{frame}/p.png']");
  const auto running = start("camlane run c.yaml");
  ASSERT_TRUE(eventually([&] { return holds("video/000001.mkv", 1) && files_in("pictures").size() > 1; }));
  fs::remove(folder / "video/000000.mkv");
  fs::remove_all(files_in("pictures")[0].parent_path());
  EXPECT_EQ(running->interrupt().status, 0) << running->log();
}

TEST_F(BadDisk, ASyncThatFailsAtTheCloseIsAnError) {
  configure(kQuickCamera, "outputs: [o.mp4, o.rgba]\nrecord: {dir: rec}");
  for (const std::string name : {"o.mp4", "o.rgba", "000000.mkv", "index.jsonl"}) {
    EXPECT_THAT(expect(1, "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=\"$LD_PRELOAD \"" +
                              in_quotes(program_folder() / "libfailing-sync.so") + " FAILING_SYNC=" + name +
                              " camlane run c.yaml --frames 2 --overwrite")
                    .err,
                AllOf(HasSubstr("cannot sync"), HasSubstr(name + ": Input/output error")));
  }
}

TEST_F(BadDisk, ARecorderThatCannotKeepUpCountsAndMarksWhatItLeavesOut) {
  configure("uri: 'test://', width: 1280, height: 720, fps: 2000", "record: {dir: rec}");
  const auto running = start("camlane run c.yaml --report r.json --web " + port);
  ASSERT_TRUE(running->logs("cannot keep up"));
  EXPECT_THAT(
      get("/metrics").body,
      ::testing::ContainsRegex("recording_dropped_frames_total.camera=.a.,reason=.queue_full.. [1-9]"));
  ASSERT_TRUE(eventually([&] { return segments_in("rec").size() > 1; }));
  EXPECT_EQ(running->interrupt().status, 1);
  const json row = report()["recordings"][0];
  EXPECT_EQ(row["frames"], frames_in("rec"));
  EXPECT_EQ(row["frames"].get<int>() + total_of(row["dropped"]), report()["cameras"][0]["frames_received"]);
  EXPECT_THAT(events_in("rec"), Contains("queue_full"));
}

TEST_F(BadDisk, ARecordingThatOutlivedAFullDiskReplays) {
  const auto disk = mount_disk();
  if (!disk) GTEST_SKIP() << "it needs to mount a file system";
  configure(kSmallCamera, "record: {dir: disk/rec, segment_s: 0.5}");
  const auto running = start("camlane run c.yaml --report r.json");
  ASSERT_TRUE(eventually([&] { return segments_in("disk").size() > 1; }));
  fill_disk();
  ASSERT_TRUE(running->logs("the disk is full"));
  // Long enough for a retry to fail too.
  pause_for(2.5);
  const std::size_t before = segments_in("disk").size();
  fs::remove(folder / "disk/filler");
  ASSERT_TRUE(eventually([&] { return segments_in("disk").size() > before + 1; }));
  fill_disk();
  EXPECT_EQ(running->interrupt().status, 1);
  const json row = report()["recordings"][0];
  EXPECT_GT(row["dropped"].value("write_failed", 0), 30);

  const std::vector<std::string> events = events_in("disk/rec");
  EXPECT_THAT(events, Contains("write_failed"));
  EXPECT_EQ(std::count(events.begin(), events.end(), "segment"), std::ssize(segments_in("disk")));
  EXPECT_EQ(events.back(), "end");
  expect(0, "camlane replay c.yaml disk/rec --output again.mkv");
  const std::vector<double> times = frame_times(folder / "again.mkv");
  // A few frames are on their way to the file when it fails.
  EXPECT_NEAR(static_cast<double>(times.size()), row["frames"].get<double>(), 12);
  EXPECT_GT(times.back(), static_cast<double>(times.size()) / 30 + 2) << "the gap keeps its length";
}

TEST_F(BadDisk, MaxGbFreesADiskThatEarlierRunsFilled) {
  const auto disk = mount_disk();
  if (!disk) GTEST_SKIP() << "it needs to mount a file system";
  // The second has one file that fills the disk by itself.
  for (const std::string writes : {"record: {dir: disk/kept, segment_s: 1, max_gb: '${GB}'}",
                                   "outputs: [{uri: 'disk/kept/{run}.mkv', max_gb: '${GB}'}]"}) {
    SCOPED_TRACE(writes);
    expect(0, "rm -rf disk/* && head -c 800000 /dev/zero > disk/filler");
    configure("uri: 'test://', width: 320, height: 240, live: false", writes);
    EXPECT_THAT(expect(1, "GB=1 camlane run c.yaml --frames 300").err, HasSubstr("the disk is full"));
    fill_disk();
    const Outcome outcome = expect(0, "GB=0.00005 camlane run c.yaml --frames 10");
    EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
    EXPECT_THAT(segments_in("disk").back().string(), HasSubstr("kept/000002_"));
    EXPECT_EQ(probe(segments_in("disk").back())["frames"], 10);
  }
}

TEST_F(BadDisk, ASecondInstanceIsRefusedBeforeEitherHasWritten) {
  configure("uri: 'rtsp://127.0.0.1:" + port + "/absent'",
            "outputs: [out/o.mp4, out/o.rgba, 'out/{frame}.png']");
  const auto first = start("camlane run c.yaml");
  ASSERT_TRUE(first->logs("is not there yet"));
  EXPECT_FALSE(fs::exists(folder / "out"));
  fs::create_directory(folder / "out");
  fs::create_directory_symlink("out", folder / "link");
  const std::string second =
      "camlane run c.yaml --overwrite --frames 1 --set cameras.0.uri=test:// --output ";
  for (const char* path : {"out/o.mp4", "link/o.rgba", "'out/{frame}.png'"})
    EXPECT_THAT(expect(2, second + path).err, HasSubstr("another camlane is writing"));
  expect(0, "camlane check c.yaml");
  expect(0, second + "out/other.rgba");
  first->signal(SIGKILL);
  first->wait();
  expect(0, second + "link/o.rgba");
}

TEST_F(BadDisk, AnOpenFileIsSafeUnderAnyOtherName) {
  configure(kSmallCamera, "outputs: [o.mkv]");
  const auto first = start("camlane run c.yaml --report r.json");
  ASSERT_TRUE(eventually([&] { return holds("o.mkv", 1); }));
  fs::create_hard_link(folder / "o.mkv", folder / "same.rgba");
  EXPECT_THAT(expect(1, "camlane run c.yaml --overwrite --frames 1 --output same.rgba").err,
              HasSubstr("another camlane is writing it"));
  EXPECT_EQ(first->interrupt().status, 0);
  EXPECT_EQ(probe(folder / "o.mkv")["frames"], report()["outputs"][0]["frames"]);
}

TEST_F(BadDisk, NoTwoRecordedFramesHaveOneTime) {
  // A source that stamps frames as they come gives a burst after a pause. These are 0.1 ms apart.
  const auto burst = [](const std::string& name, const std::string& type, const std::string& encoder) {
    return "- {name: " + name + ", live: true, uri: 'gst:videotestsrc num-buffers=90 ! " +
           "video/x-raw,format=I420,width=64,height=48,framerate=10000/1 ! " + encoder +
           " ! capssetter caps=" + type + ",framerate=30/1'}\n";
  };
  write("c.yaml", "backend: cpu\nrecord: {dir: rec}\ncameras:\n" + burst("raw", "video/x-raw", "identity") +
                      burst("jpeg", "image/jpeg", "jpegenc") + "- {name: fast, " + kQuickCamera +
                      ", fps: 3000}");
  expect(0, "camlane run c.yaml --frames 90 --duration 20 --report r.json");
  const fs::path run = files_in("rec").at(0).parent_path().parent_path();
  for (const std::string camera : {"raw", "jpeg", "fast"}) {
    int frames = 0;
    for (const fs::path& segment : segments_in(run / camera)) {
      const std::vector<double> times = frame_times(segment);
      EXPECT_EQ(std::adjacent_find(times.begin(), times.end(), std::greater_equal()), times.end()) << segment;
      frames += static_cast<int>(times.size());
    }
    EXPECT_GT(frames, 1);
    EXPECT_EQ(frames, row_of(report()["recordings"], camera)["frames"]);
  }
  EXPECT_NEAR(frame_times(segments_in(run / "fast").at(0)).back(), 89 / 3000.0, 1e-4);
}

}  // namespace
}  // namespace camlane::tests
