#include "media/files/stamps.hpp"

#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

std::vector<int> in_whole_milliseconds(const std::vector<double>& times) {
  media::Stamps stamps(pipeline::kMillisecond);
  std::vector<int> given;
  given.reserve(times.size());
  for (const double time : times)
    given.push_back(
        static_cast<int>(stamps.next(pipeline::from_seconds(time / 1000)) / pipeline::kMillisecond));
  return given;
}

TEST(Stamps, ABurstIsSpreadAndWhatFollowsKeepsItsTime) {
  EXPECT_THAT(in_whole_milliseconds({0, 33.3, 900, 900, 900.1, 901.2, 933.6}),
              ::testing::ElementsAre(0, 33, 900, 901, 902, 903, 934));
}

TEST(Stamps, FramesStoredOutOfOrderKeepTheirPlaces) {
  EXPECT_THAT(in_whole_milliseconds({0, 100, 33, 67, 200, 133, 133.2, -5}),
              ::testing::ElementsAre(0, 100, 33, 67, 200, 133, 134, 1));
}

TEST(Stamps, NoneIsRepeatedHoweverFarTheClockGoesBack) {
  std::vector<double> times(20'000);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = 10.0 * static_cast<double>(i % 6000);
  const std::vector<int> given = in_whole_milliseconds(times);
  EXPECT_EQ(std::set(given.begin(), given.end()).size(), times.size());
}

}  // namespace
}  // namespace camlane::tests
