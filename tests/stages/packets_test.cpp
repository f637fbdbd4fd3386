// What is decided between packets and pictures, with no decoder running.

#include <gst/gst.h>

#include <random>

#include "media/bitstream/parameter_sets.hpp"
#include "media/bitstream/vp9_frames.hpp"
#include "media/decode/decode_budget.hpp"
#include "media/decode/frame_times.hpp"
#include "media/decode/seeker.hpp"
#include "media/files/container_check.hpp"
#include "media/files/timeline.hpp"
#include "pipeline/base/text.hpp"
#include "tests/support/numbered_clips.hpp"

namespace camlane::tests {
namespace {

using media::RandomAccess;
using pipeline::kSecond;
using pipeline::Nanos;
using ::testing::ElementsAre;

media::Packet packet_at(int second, RandomAccess access = RandomAccess::none) {
  gst_init(nullptr, nullptr);
  return {media::own(gst_buffer_new()), media::own(gst_caps_new_any()), second * kSecond, {.access = access}};
}

TEST(Seeker, AnOpenGroupIsLedInByTheOneBefore) {
  for (const RandomAccess access : {RandomAccess::closed, RandomAccess::open}) {
    media::Seeker seeker(7 * kSecond);
    std::vector<int> hidden;
    std::vector<int> shown;
    for (int second = 0; second < 9; ++second) {
      for (const media::Packet& packet :
           seeker.add(packet_at(100 + second, second % 3 == 0 ? access : RandomAccess::none)))
        (packet.info.shows == media::Shows::frame ? shown : hidden)
            .push_back(static_cast<int>(packet.time / kSecond) - 100);
    }
    EXPECT_EQ(hidden, access == RandomAccess::open ? counting(3, 6) : std::vector<int>());
    EXPECT_EQ(shown, counting(6, 9));
    EXPECT_EQ(seeker.skipped(), 6);
  }
}

TEST(Seeker, AJumpThatLeavesNoLeadInIsFoundOut) {
  media::Seeker seeker(50 * kSecond);
  seeker.add(packet_at(0, RandomAccess::closed));
  seeker.note_jump(48);
  seeker.add(packet_at(49, RandomAccess::open));
  seeker.add(packet_at(50));
  EXPECT_TRUE(seeker.has_overshot());
}

TEST(FrameTimes, StampsInTheOrderOfDecodingAreSortedAndLostFramesCounted) {
  media::FrameTimes times;
  for (int index = 0; index < 6; ++index) times.expect(index, index);
  std::vector<Nanos> given;
  for (const int index : {0, 2, 3, 1}) given.insert(given.end(), times.take({.index = index}).value());
  EXPECT_THAT(given, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(times.take({.index = 5, .access = RandomAccess::closed}), 5);
  EXPECT_EQ(times.missing(), 1);
}

TEST(Timeline, AStepBackIsAlwaysClosedAndALongGapOnlyWhereTheClockMayJump) {
  for (const bool may_jump : {true, false}) {
    media::Timeline timeline(may_jump);
    std::vector<Nanos> seconds;
    for (const int stated : {5, 6, 9, 3600, 0}) {
      seconds.insert(seconds.end(),
                     timeline.place((stated + 1) * kSecond, stated * kSecond, kSecond, true) / kSecond);
    }
    EXPECT_EQ(seconds,
              (may_jump ? std::vector<Nanos>{6, 7, 10, 11, 12} : std::vector<Nanos>{6, 7, 10, 3601, 3602}));
  }
}

TEST(ParameterSets, AKeyFrameGetsTheNewestOfEachId) {
  const auto stream = [](const std::vector<std::string>& units) {
    std::string bytes;
    for (const std::string& unit : units) bytes.append(media::kStartCode).append(unit);
    return bytes;
  };
  const auto unit_of = [](const std::string& bytes) {
    return media::read_access_unit(bytes, media::VideoCodec::h264);
  };
  // After the header, a first bit of 1 is id 0, and 010 is id 1.
  const std::string sps = "\x67\x42\x01\x1E\x80";
  const std::string old_pps = "\x68\x81";
  const std::string new_pps = "\x68\x82";
  const std::string second_pps = "\x68\x41";
  media::ParameterSets sets(media::VideoCodec::h264);
  EXPECT_TRUE(sets.note(unit_of(stream({sps, old_pps, "\x65\x88"}))));
  EXPECT_FALSE(sets.complete(unit_of(stream({sps, old_pps, "\x65\x88"}))));
  EXPECT_FALSE(sets.note(unit_of(stream({second_pps, new_pps, "\x41\x88"}))));
  EXPECT_EQ(sets.complete(unit_of(stream({"\x09\x10", "\x06\x01", "\x65\x88"}))),
            stream({"\x09\x10", sps, new_pps, second_pps, "\x06\x01"}) + stream({"\x65\x88"}).substr(1));
}

TEST(Vp9Frames, APacketTellsWhatItShows) {
  using media::Vp9Shows;
  using media::what_vp9_shows;
  EXPECT_EQ(what_vp9_shows("\x86..."), Vp9Shows::new_frame);
  EXPECT_EQ(what_vp9_shows("\x84..."), Vp9Shows::nothing);
  EXPECT_EQ(what_vp9_shows("\x8D"), Vp9Shows::existing_frame);
  // Profile 3.
  EXPECT_EQ(what_vp9_shows("\xB3..."), Vp9Shows::new_frame);
  EXPECT_EQ(what_vp9_shows("\xB4."), Vp9Shows::existing_frame);
  // Superframes that begin with a hidden frame.
  EXPECT_EQ(what_vp9_shows("\x84..\x86.\xC1\3\2\xC1"), Vp9Shows::new_frame);
  EXPECT_EQ(what_vp9_shows("\x84..\x8D\xC1\3\1\xC1"), Vp9Shows::existing_frame);
  EXPECT_EQ(what_vp9_shows("\x84..\x84.\xC1\3\2\xC1"), Vp9Shows::nothing);
}

TEST(Vp9Frames, AnIndexOfNoiseLeadsNowhereOutsideThePacket) {
  std::mt19937 random(9);
  for (int round = 0; round < 20000; ++round) {
    // No frame can start with these, and the frames' sizes are anything.
    std::string packet(random() % 40, '.');
    const auto marker = static_cast<unsigned>(0xC0 | random() % 32);
    packet += static_cast<char>(marker);
    for (unsigned byte = 0; byte < ((marker & 7) + 1) * ((marker >> 3 & 3) + 1); ++byte)
      packet += static_cast<char>(random() % 2 * random());
    packet += static_cast<char>(marker);
    ASSERT_EQ(media::what_vp9_shows(packet), media::Vp9Shows::new_frame) << round;
  }
}

TEST(PipeSummary, FindsASecondFileHoweverTheBytesArrive) {
  const std::string file = std::string(
                               "\0\0\0\x20"
                               "ftypisom",
                               12) +
                           std::string(2000, 'x');
  for (const int files : {1, 2, 3}) {
    std::string bytes;
    for (int count = 0; count < files; ++count) bytes += file;
    for (const std::size_t step : {1, 5, 12, 1007, 9999}) {
      media::PipeSummary summary;
      for (std::size_t at = 0; at < bytes.size(); at += step) summary.add(bytes.substr(at, step));
      EXPECT_EQ(summary.second_file.value_or(0), files > 1 ? file.size() : 0) << step;
    }
  }
}

TEST(DecodeBudget, ASessionIsAddedOnlyWhereItPays) {
  const media::SessionLoad starved = {.sessions = 3,
                                      .engines = 7,
                                      .budget_bytes = 2'000'000'000,
                                      .session_bytes = 60'000'000,
                                      .frame_bytes = 3'000'000,
                                      .group_frames = 30,
                                      .starved = 0.9,
                                      .seconds_left = 30};
  EXPECT_TRUE(media::another_session_pays(starved));
  const auto pays_with = [&](auto member, auto value) {
    media::SessionLoad load = starved;
    load.*member = value;
    return media::another_session_pays(load);
  };
  using Load = media::SessionLoad;
  EXPECT_FALSE(pays_with(&Load::engines, 1));
  EXPECT_FALSE(pays_with(&Load::files, 7));
  EXPECT_FALSE(pays_with(&Load::starved, 0.0));
  EXPECT_FALSE(pays_with(&Load::reading, 0.9));
  EXPECT_FALSE(pays_with(&Load::seconds_left, 0.1));
  EXPECT_FALSE(pays_with(&Load::budget_bytes, 200'000'000U));
  EXPECT_FALSE(pays_with(&Load::group_frames, 3000));
}

TEST(PictureNames, DecimalsSortByValueAndCountersByCount) {
  std::mt19937 random(1);
  for (const std::vector<std::string>& sorted :
       {std::vector<std::string>{"1.png", "1.05.png", "1.25.png", "1.5.png", "2.0.png", "10.png"},
        {"take1.2.png", "take1.9.png", "take1.10.png", "take2.1.png"},
        {"cam.2.png", "cam.10.png", "cam.11.png"},
        {"a_0.10.jpg", "a_0.25.jpg", "a_1.00.jpg"}}) {
    std::vector<std::string> names = sorted;
    std::shuffle(names.begin(), names.end(), random);
    pipeline::sort_numbered(names);
    EXPECT_EQ(names, sorted);
  }
}

}  // namespace
}  // namespace camlane::tests
