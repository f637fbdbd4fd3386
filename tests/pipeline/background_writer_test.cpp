#include "pipeline/base/background_writer.hpp"

#include "pipeline/base/log_channel.hpp"
#include "tests/pipeline/fakes.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

/// Takes nothing until it is opened.
struct GatedFile {
  void write(const std::string& part) {
    has_begun.raise();
    opened.wait();
    text += part;
  }

  Flag has_begun;
  Flag opened;
  std::string text;
};

bool never_gives_up(Nanos /*stalled_for*/) { return false; }

TEST(BackgroundWriter, AStallCostsTheOldestTextAndEachRecordIsCounted) {
  const auto file = std::make_shared<GatedFile>();
  BackgroundWriter writer(2000, [file](const std::string& text, std::int64_t) { file->write(text); });
  writer.add("a");
  file->has_begun.wait();
  for (int i = 0; i < 998; ++i) writer.add("b");
  writer.add("c");
  EXPECT_FALSE(writer.drain([](Nanos stalled_for) { return stalled_for > kMillisecond; }));
  EXPECT_EQ(writer.unwritten(), 1000);
  file->opened.raise();
  EXPECT_TRUE(writer.drain(never_gives_up));
  EXPECT_THAT(file->text, ::testing::MatchesRegex("ab{1,99}c"));
  EXPECT_EQ(writer.lost() + std::ssize(file->text), 1000);
}

TEST(BackgroundWriter, ACallerThatWaitsForRoomLosesNothing) {
  std::string written;
  std::string expected;
  BackgroundWriter writer(2000, [&](const std::string& text, std::int64_t) {
    sleep_for(kMillisecond / 10);
    written += text;
  });
  for (int i = 0; i < 500; ++i) {
    ASSERT_TRUE(writer.wait_for_room(never_gives_up));
    writer.add(std::to_string(i));
    expected += std::to_string(i);
  }
  ASSERT_TRUE(writer.drain(never_gives_up));
  EXPECT_EQ(written, expected);
}

TEST(BackgroundWriter, AStuckThreadIsLeftBehindAndEndsByItself) {
  const auto file = std::make_shared<GatedFile>();
  {
    BackgroundWriter writer(2000, [file](const std::string& text, std::int64_t) { file->write(text); });
    writer.add("a");
    file->has_begun.wait();
  }
  file->opened.raise();
  EXPECT_TRUE(eventually([&] { return file.use_count() == 1; }));
}

TEST(BackgroundWriter, ALogSaysWhereLinesAreMissingAndHowMany) {
  std::string written;
  std::atomic<bool> is_full = true;
  log::Channel channel("the disk", [&](const std::string& line) {
    if (is_full) fail("it is full");
    written += line;
  });
  const log::Channel::WarningFormat format = [](const std::string& warning) { return warning + "\n"; };
  for (int i = 0; i < 3; ++i) channel.add("lost\n", format);
  ASSERT_TRUE(channel.flush(never_gives_up));
  EXPECT_EQ(channel.take_first_complaint(), "log lines are being left out of the disk: it is full");
  is_full = false;
  for (int i = 0; i < 2; ++i) channel.add("kept\n", format);
  ASSERT_TRUE(channel.flush(never_gives_up));
  EXPECT_EQ(written, "log lines left out here, since the disk did not take them: 3\nkept\nkept\n");
  EXPECT_EQ(channel.take_first_complaint(), "");
  EXPECT_EQ(channel.take_count_of_unwritten(), "log lines that did not reach the disk: 3");
}

}  // namespace
}  // namespace camlane::tests
