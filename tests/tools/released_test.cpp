// What a release stored or read still opens whole. tests/released/README.md says how the files were made.

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

class Released : public Workspace {
 protected:
  Released() { fs::copy(source_folder() / "tests/released/612e006", folder, fs::copy_options::recursive); }

  /// Every field of `old` is in `now`, with the same type. Its value may differ.
  static void expect_fields_kept(const json& old, const json& now) {
    const json old_fields = old.flatten();
    const json fields = now.flatten();
    for (const auto& [path, value] : old_fields.items()) {
      ASSERT_TRUE(fields.contains(path)) << path;
      EXPECT_STREQ(fields[path].type_name(), value.type_name()) << path;
    }
  }

  const std::string old_run = "000001_20261225T200857Z";
};

TEST_F(Released, ItsRecordingConfigLensAndRigGiveThePicturesThatTheyGave) {
  const std::string replay = "camlane replay config.yaml recordings/" + old_run;
  expect(0, replay + " --report r.json");
  const json cameras = report()["cameras"];
  ASSERT_EQ(cameras.size(), 4);
  for (const json& camera : cameras) EXPECT_EQ(camera["frames_out"], 6);
  ASSERT_EQ(files_in("replayed").size(), 3);
  // Instruction sets and libraries' versions round differently.
  const auto expect_as_before = [&](const std::string& name) {
    EXPECT_GT(cv::PSNR(picture_at(folder / "replayed" / name), picture_at(folder / "new" / name)), 45)
        << name;
  };
  expect_as_before("gray-000005.png");
  expect_as_before("mosaic-000005.png");
  // That release wrongly left a view as small as this one unbalanced.
  expect(0, replay + " --overwrite --set stages.surround.balance=false");
  expect_as_before("surround-000005.png");
}

TEST_F(Released, ItsRecordingIsFoundByTheClock) {
  const json cameras = json::parse(expect(0, "camlane info recordings --json").out)["cameras"];
  ASSERT_EQ(cameras.size(), 4);
  EXPECT_EQ(cameras[0]["name"], "front");
  EXPECT_EQ(cameras[0]["spans"].at(0)["from"], "2026-12-25T20:08:58.157Z");
  EXPECT_EQ(cameras[0]["spans"].at(0)["to"], "2026-12-25T20:08:58.757Z");
  expect(0, "camlane clip recordings --from -0.3 --to 2026-12-25T20:08:58.6Z -o clip");
  EXPECT_EQ(probe(folder / "clip/back/000000.mkv")["frames"], 5);
  expect(0, "camlane replay config.yaml clip --from 2026-12-25T20:08:58.3Z --output null --report r.json");
  EXPECT_EQ(report()["cameras"][3]["frames_out"], 3);
}

TEST_F(Released, ItsLedgersStillCountItsFiles) {
  const std::vector<fs::path> old_videos = files_in("videos");
  const std::vector<fs::path> old_segments = files_in("recordings/" + old_run);
  expect(0, "camlane run config.yaml --frames 6");
  EXPECT_THAT(files_in("videos"), ::testing::IsSupersetOf(old_videos));
  EXPECT_EQ(files_in("recordings/" + old_run), old_segments);

  expect(0,
         "camlane run config.yaml --frames 6 --overwrite --set outputs.kept.max_gb=1e-6 --set "
         "record.max_gb=1e-6");
  for (const fs::path& file : old_videos) EXPECT_FALSE(fs::exists(file)) << file;
  for (const fs::path& file : old_segments) EXPECT_FALSE(fs::exists(file)) << file;
}

TEST_F(Released, ItsReportFieldsAndRowsAreAllThere) {
  expect(0, "camlane run config.yaml --frames 6 --report r.json");
  json old = report("report.json");
  expect_fields_kept(old, report());
  // A row counts the frames that its stage worked on, and these are wanted for only every fifth.
  for (json& row : old["stages"]) {
    if (row["name"] == "mosaic" || row["name"] == "add" || row["name"] == "gray") row["frames"] = 2;
  }
  for (std::size_t row = 0; row < old["stages"].size(); ++row) {
    for (const char* field : {"name", "type", "frames"})
      EXPECT_EQ(report()["stages"][row][field], old["stages"][row][field]) << row;
  }
}

TEST_F(Released, ItsBenchFieldsAreAllThere) {
  // Without a GPU, as that one was.
  expect(0, "CUDA_VISIBLE_DEVICES= camlane bench gray --size 136x136 --json r.json");
  expect_fields_kept(report("bench.json"), report());
}

}  // namespace
}  // namespace camlane::tests
