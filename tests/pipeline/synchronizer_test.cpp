#include "pipeline/run/synchronizer.hpp"

#include "tests/pipeline/fakes.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

using Decided = Synchronizer::Decision::Kind;
constexpr Nanos kFramePeriod = 40 * kMillisecond;

class LiveSynchronizer : public ::testing::Test {
 protected:
  LiveSynchronizer() { sync.set_members({{.has_outages = true}, {.has_outages = true}}); }

  void arrive(int feed, Nanos time) { sync.push(feed, {time, kFramePeriod, time}); }

  Synchronizer sync{{.live = true, .timeout = 100 * kMillisecond, .capacity = 8}};
};

TEST_F(LiveSynchronizer, PairsNearFramesAndReportsTheSkew) {
  arrive(0, kSecond);
  EXPECT_EQ(sync.decide(kSecond).kind, Decided::wait);
  arrive(1, kSecond + 7 * kMillisecond);
  const Synchronizer::Decision decision = sync.decide(kSecond + 7 * kMillisecond);
  EXPECT_EQ(decision.kind, Decided::set);
  EXPECT_EQ(decision.skew, 7 * kMillisecond);
}

TEST_F(LiveSynchronizer, WaitsOnlyUntilTheTimeout) {
  arrive(0, kSecond);
  EXPECT_EQ(sync.decide(kSecond).time, kSecond + 100 * kMillisecond);
  EXPECT_EQ(sync.decide(kSecond + 100 * kMillisecond).kind, Decided::set);
  EXPECT_EQ(sync.choices()[1].presence, Presence::missing);
}

TEST_F(LiveSynchronizer, HoldsALateFrameButNeverAStaleOne) {
  arrive(0, kSecond);
  arrive(1, kSecond);
  ASSERT_EQ(sync.decide(kSecond).kind, Decided::set);
  arrive(0, kSecond + kFramePeriod);
  ASSERT_EQ(sync.decide(kSecond + 150 * kMillisecond).kind, Decided::set);
  EXPECT_EQ(sync.choices()[1].presence, Presence::current);
  arrive(0, 2 * kSecond);
  ASSERT_EQ(sync.decide(2 * kSecond).kind, Decided::set);
  EXPECT_EQ(sync.choices()[1].presence, Presence::missing);
}

TEST_F(LiveSynchronizer, GoesOnWhenEveryCameraIsGone) {
  arrive(0, kSecond);
  arrive(1, kSecond);
  ASSERT_EQ(sync.decide(kSecond).kind, Decided::set);
  ASSERT_EQ(sync.decide(2 * kSecond).kind, Decided::set);
  EXPECT_EQ(sync.choices()[0].presence, Presence::missing);
  sync.mark_ended(0, false);
  sync.mark_ended(1, false);
  EXPECT_EQ(sync.decide(2 * kSecond).kind, Decided::end);
}

}  // namespace
}  // namespace camlane::tests
