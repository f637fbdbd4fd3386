#include <random>

#include "media/uri.hpp"
#include "stages/recording/index.hpp"
#include "tests/fuzz/any_reader.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

TEST(Uri, APasswordMayHoldAnything) {
  const media::NetworkUri uri = media::parse_network_uri("rtsp://me:p@:/#%w@camera.example:554/main?x=1");
  EXPECT_EQ(uri.user, "me");
  EXPECT_THAT(uri.passwords, ::testing::ElementsAre("p@:/#%w"));
  EXPECT_EQ(uri.without_credentials(), "rtsp://camera.example:554/main?x=1");
  EXPECT_THAT(media::parse_network_uri("rtsp://me:a%40b@[::1]/x").passwords,
              ::testing::ElementsAre("a@b", "a%40b"));
  EXPECT_THAT(error_of([] { media::parse_network_uri("rtsp://me:secret/x"); }),
              ::testing::AllOf(HasSubstr("port"), Not(HasSubstr("secret"))));
}

TEST(Uri, AnAtSignInThePathDoesNotMoveTheHost) {
  for (const std::string credentials : {"", "me:pw@"}) {
    for (const std::string place : {"camera.example:554/s?u=me@other.example", "10.0.0.5/a@b"})
      EXPECT_EQ(media::parse_network_uri("rtsp://" + credentials + place).without_credentials(),
                "rtsp://" + place);
  }
  EXPECT_EQ(media::parse_network_uri("rtsp://me:p@ss/word@camera/x").host, "camera");
}

TEST(RecordingIndex, VersionOneOpensWithATornTail) {
  std::istringstream lines(read_file(source_folder() / "tests/fuzz/corpus/index").substr(1) +
                           "{\"event\":\"segm" + std::string(50, '\0'));
  const stages::RecordingIndex index = stages::parse_index(lines, "index");
  EXPECT_THAT(index.cameras, ::testing::ElementsAre("front", "back"));
  ASSERT_EQ(index.segments.size(), 2U);
  EXPECT_EQ(index.segments[1].file, "back/000000.mkv");
  EXPECT_EQ(index.segments[1].start, 250'000'000);
  EXPECT_EQ(index.outages.at(0).camera, "front");
}

TEST(RecordingIndex, ANewerVersionOrAStrayPathIsRefused) {
  const auto refusal = [](const std::string& text) {
    std::istringstream lines(text);
    return error_of([&] { stages::parse_index(lines, "index"); });
  };
  EXPECT_THAT(refusal(R"({"format":"camlane-recording","version":2,"cameras":[]})"), HasSubstr("version 2"));
  EXPECT_THAT(refusal(stages::header_line(0, {"a"}) + R"({"event":"segment","time_ns":0,"file":"../x"})"),
              HasSubstr("outside the recording"));
}

TEST(Fuzzing, SeedsAreTakenAndTheirMutationsDoNoHarm) {
  std::mt19937 random(3);
  for (const fs::directory_entry& seed : fs::directory_iterator(source_folder() / "tests/fuzz/corpus")) {
    EXPECT_TRUE(feed_any_reader(read_file(seed.path()))) << seed;
    for (int round = 0; round < 100; ++round) {
      std::string bytes = read_file(seed.path());
      bytes[1 + random() % (bytes.size() - 1)] = static_cast<char>(random());
      EXPECT_NO_THROW(
          feed_any_reader(bytes.substr(0, round % 4 == 0 ? random() % bytes.size() : bytes.size())))
          << bytes;
    }
  }
}

TEST(Fuzzing, WhatItFoundStaysFixed) {
  for (const fs::directory_entry& found : fs::directory_iterator(source_folder() / "tests/fuzz/found"))
    EXPECT_NO_THROW(feed_any_reader(read_file(found.path()))) << found;
}

}  // namespace
}  // namespace camlane::tests
