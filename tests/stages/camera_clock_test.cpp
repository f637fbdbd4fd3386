#include "media/cameras/camera_clock.hpp"

#include <random>

#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

/// In milliseconds, for a camera that takes frame `i` at 40 × `i`.
using Schedule = std::function<double(int i)>;

double on_time(int i) { return 40.0 * i; }

std::vector<double> place_frames(int count, const Schedule& stamp, const Schedule& arrival) {
  media::CameraClock clock;
  std::vector<double> times;
  times.reserve(count);
  double arrived = 0;
  for (int i = 0; i < count; ++i) {
    arrived = std::max(arrived, arrival(i));
    const pipeline::Nanos time =
        clock.place(pipeline::from_seconds(stamp(i) / 1000), pipeline::from_seconds(arrived / 1000), false);
    times.push_back(1000 * pipeline::to_seconds(time));
  }
  return times;
}

void expect_even(const std::vector<double>& times, int from, double within_ms) {
  for (int i = from + 1; i < std::ssize(times); ++i) ASSERT_NEAR(times[i] - times[i - 1], 40, within_ms) << i;
}

TEST(CameraClock, JitterAndBurstsLeaveTheCamerasSpacing) {
  for (const double stall : {300, 2500, 20'000}) {
    std::mt19937 dice(1);
    const std::vector<double> times = place_frames(1000, on_time, [&](int i) {
      return std::max(on_time(i), i >= 100 ? 4000 + stall : 0) + static_cast<double>(dice() % 20);
    });
    expect_even(times, 0, 0.5);
    EXPECT_NEAR(times.back(), on_time(999), 20) << stall;
  }
}

TEST(CameraClock, WithNoClockABurstIsSpreadOverItsStall) {
  const auto no_clock = [](int) { return 0.0; };
  expect_even(place_frames(200, no_clock, [](int i) { return std::max(on_time(i), i >= 100 ? 6000.0 : 0); }),
              0, 0.5);
  // A server may begin with a picture that it has kept.
  expect_even(place_frames(100, no_clock, [](int i) { return on_time(std::max(i, 1)); }), 2, 0.5);
  // With no burst, the frames are missing.
  const auto with_gap = [](int i) { return on_time(i) + (i >= 50 ? 2000 : 0); };
  EXPECT_NEAR(place_frames(52, no_clock, with_gap).back(), with_gap(51), 0.5);
}

TEST(CameraClock, WhatAServerKeptIsSpacedWithinATenth) {
  const std::vector<double> times =
      place_frames(600, on_time, [](int i) { return std::max(on_time(i) - 900, 0.0); });
  expect_even(times, 0, 4.01);
  EXPECT_NEAR(times.back(), on_time(599) - 900, 5);
  EXPECT_EQ(media::CameraClock(50).place(0, 10, false), 50);
}

TEST(CameraClock, ASlowCatchUpLeavesItToo) {
  expect_even(place_frames(
                  1000, on_time,
                  [](int i) { return i < 100 ? on_time(i) : std::max(on_time(i), 7000 + 28.0 * (i - 100)); }),
              0, 0.5);
}

TEST(CameraClock, JumpsAndStraysAreMended) {
  const std::vector<Schedule> stamps = {[](int i) { return on_time(i) + (i >= 60 ? 30'000 : 0); },
                                        [](int i) { return on_time(i) - (i >= 60 ? 200 : 0); },
                                        [](int i) { return on_time(i) + (i % 50 == 40 ? 7.2e6 : 0); },
                                        [](int) { return 5.0; }};
  for (const Schedule& stamp : stamps) {
    const std::vector<double> times = place_frames(500, stamp, on_time);
    EXPECT_NEAR(times.back(), on_time(499), 1);
    expect_even(times, 0, 0.5);
  }
}

TEST(CameraClock, AClockAtTheWrongRateSettlesOnTheTrueOne) {
  for (const double rate : {1 / 90.0, 0.5, 0.8, 0.9999, 1.0001, 1.2, 2.0}) {
    SCOPED_TRACE(rate);
    const std::vector<double> times = place_frames(
        20'000, [&](int i) { return rate * on_time(i); }, on_time);
    expect_even(times, 1000, 8);
    EXPECT_NEAR(times.back(), on_time(19'999), rate > 1.1 ? 2000 : (rate > 1 ? 5 : 100));
  }
}

TEST(CameraClock, FramesThatTheCameraLeftOutAreAGap) {
  const auto with_gap = [](int i) { return on_time(i) + (i >= 50 ? 2000 : 0); };
  const std::vector<double> times = place_frames(100, with_gap, with_gap);
  EXPECT_NEAR(times[50] - times[49], 2040, 0.5);
}

TEST(CameraClock, ReorderedFramesStayBetweenTheirNeighbours) {
  media::CameraClock clock;
  std::vector<pipeline::Nanos> times(301);
  for (int i = 0; i < std::ssize(times); ++i) {
    const int shown = i == 0 ? 0 : (i % 3 == 1 ? i + 2 : i - 1);
    times[shown] =
        clock.place(shown * 40 * pipeline::kMillisecond, i * 40 * pipeline::kMillisecond, shown < i);
  }
  for (int i = 1; i < std::ssize(times); ++i)
    ASSERT_NEAR(pipeline::to_seconds(times[i] - times[i - 1]), 0.04, 0.002) << i;
}

}  // namespace
}  // namespace camlane::tests
