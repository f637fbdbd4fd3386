#include "pipeline/run/rate_limiter.hpp"

#include <random>

#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

/// The numbers of the frames that pass, of a camera at `camera_fps` whose times `alter` may change.
std::vector<int> frames_admitted(double camera_fps, double fps, int frames,
                                 const std::function<double(double)>& alter = std::identity()) {
  pipeline::RateLimiter limiter(fps);
  std::vector<int> numbers;
  for (int number = 0; number < frames; ++number) {
    if (limiter.admits(pipeline::from_seconds(alter(number / camera_fps)),
                       pipeline::from_seconds(1 / camera_fps)))
      numbers.push_back(number);
  }
  return numbers;
}

TEST(RateLimiter, TakesTheFramesNearestToItsTicks) {
  EXPECT_THAT(frames_admitted(30, 10, 10), ::testing::ElementsAre(0, 3, 6, 9));
  EXPECT_THAT(frames_admitted(25, 7, 19), ::testing::ElementsAre(0, 4, 7, 11, 14, 18));
  EXPECT_THAT(frames_admitted(30, 0.5, 130), ::testing::ElementsAre(0, 60, 120));
}

TEST(RateLimiter, HoldsItsRateOverAnHour) {
  for (const double fps : {1.0, 7.0, 20.0, 29.0})
    EXPECT_NEAR(std::ssize(frames_admitted(30000 / 1001.0, fps, 107892)), 3600 * fps, 1) << fps;
}

TEST(RateLimiter, JitterCostsNoFrameAndNoEvenness) {
  std::minstd_rand random(1);
  const auto jitter = [&](double time) { return time + std::uniform_real_distribution(0.0, 0.012)(random); };
  for (const double fps : {30.0, 31.0, 1000.0})
    EXPECT_EQ(frames_admitted(30, fps, 3000, jitter).size(), 3000) << fps;
  const std::vector<int> thirds = frames_admitted(30, 10, 3000, jitter);
  ASSERT_EQ(thirds.size(), 1000);
  for (const int number : thirds) ASSERT_EQ(number % 3, 0);
}

TEST(RateLimiter, NoBurstFollowsAGap) {
  const auto with_gap = [](double time) { return time < 0.12 ? time : time + 5.03; };
  EXPECT_THAT(frames_admitted(30, 10, 12, with_gap), ::testing::ElementsAre(0, 3, 4, 7, 10));
}

}  // namespace
}  // namespace camlane::tests
