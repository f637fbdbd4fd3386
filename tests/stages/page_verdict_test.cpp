#include <gmock/gmock.h>

#include "api/web/verdict.hpp"

namespace camlane::tests {
namespace {

using pipeline::StepKind;

/// A camera's frames through one stage to an output, read once a second.
class PageVerdict : public ::testing::Test {
 protected:
  PageVerdict() {
    reading.wall_s = 1;
    reading.cameras = {{.name = "a", .fps = 30}};
    reading.stages = {{.id = {StepKind::decode}, .name = "decode", .fps = 30, .busy = 0.1},
                      {.id = {StepKind::stage}, .name = "smooth", .stream = 0, .fps = 30, .busy = 0.2},
                      {.id = {StepKind::preview}, .name = "preview", .stream = 1, .fps = 15, .busy = 0.99},
                      {.id = {StepKind::output}, .name = "out", .fps = 30, .busy = 0.3}};
    after(1);
  }

  /// Its level, and the stage that it marks.
  std::string after(int seconds, bool is_paced = true) {
    moment += seconds * pipeline::kSecond;
    figures.add(reading, moment);
    const api::Verdict verdict = api::verdict_on(figures.applied_to(reading), figures, is_paced);
    return verdict.level + ":" + verdict.stage;
  }

  pipeline::Report reading;
  api::RecentFigures figures;
  pipeline::Nanos moment = 0;
};

TEST_F(PageVerdict, AStageIsMarkedOnlyNearItsLimitOrWhereItSetsThePaceOfFiles) {
  EXPECT_EQ(after(1), "good:");
  reading.stages[1].busy = 0.6;
  EXPECT_EQ(after(1), "good:");
  EXPECT_EQ(after(1, false), "good:smooth");
  reading.stages[1].busy = 0.95;
  EXPECT_EQ(after(1), "tight:smooth");
}

TEST_F(PageVerdict, DropsAreLaidToWhatCausesThemWhileTheyLast) {
  reading.cameras[0].dropped["packet_loss"] = 9;
  reading.stages[1].dropped["late"] = 9;
  EXPECT_EQ(after(1), "good:");
  reading.cameras[0].dropped["decoder_slow"] = 9;
  EXPECT_EQ(after(1), "behind:decode");
  reading.stages[3].dropped["queue_full"] = 9;
  EXPECT_EQ(after(1), "behind:out");
  reading.cameras[0].dropped["queue_full"] = 9;
  EXPECT_EQ(after(1), "behind:");
  reading.cameras[0].dropped["queue_full"] = 18;
  reading.stages[1].busy = 0.7;
  EXPECT_EQ(after(1), "behind:smooth");
  EXPECT_EQ(after(1), "good:");
}

TEST_F(PageVerdict, APacedFileThatIsLateDoesNotKeepUp) {
  reading.cameras[0].state = pipeline::CameraState::live;
  reading.cameras[0].late_s = 4;
  reading.stages[3].busy = 0.99;
  EXPECT_EQ(after(1), "behind:out");
}

TEST(PagePeriod, OneLongGapIsAnOutageAndTwoAreASlowCamera) {
  pipeline::CameraMeter meter("a");
  const auto period_after = [&](int second) {
    meter.frame_out(meter.frame_received(), second * pipeline::kSecond, 0);
    return meter.read(pipeline::Window::run, 1).period_s;
  };
  for (const int second : {1, 2, 3}) period_after(second);
  EXPECT_EQ(period_after(15), 1);
  EXPECT_EQ(period_after(27), 12);
}

TEST_F(PageVerdict, AStageThatTakesSecondsIsBlamedBetweenItsFramesToo) {
  for (int second = 0; second < 4; ++second) {
    reading.cameras[0].dropped["queue_full"] += 30;
    reading.stages[1].fps = reading.stages[1].busy = second == 1 ? 1 : 0;
    reading.stages[1].time_ms.p50 = second == 1 ? 4000 : 0;
    if (second < 3) after(1);
  }
  EXPECT_EQ(after(1), "behind:smooth");
}

TEST_F(PageVerdict, DropsThatWatchingCausesAreCalledThat) {
  reading.cameras[0].dropped["queue_full"] = 9;
  reading.stages[1].busy_for_viewers = 0.3;
  after(1);
  EXPECT_THAT(api::verdict_on(figures.applied_to(reading), figures, true).text,
              ::testing::HasSubstr("because you are watching \"smooth\""));
}

TEST_F(PageVerdict, WhatHappenedWhileNobodyWatchedIsNotShownAsNow) {
  reading.cameras[0].dropped["queue_full"] = 900;
  EXPECT_EQ(after(600), "unknown:");
  EXPECT_EQ(after(1), "good:");
}

TEST_F(PageVerdict, ASlowCamerasRateIsSteadyAndADeadOnesFallsAtOnce) {
  reading.cameras.push_back({.name = "slow"});
  for (int second = 0; second < 10; ++second) {
    reading.cameras[1].fps = second % 2 == 0 ? 1 : 0;
    reading.cameras[0].fps = second < 9 ? 30 : 0;
    after(1);
  }
  EXPECT_EQ(figures.applied_to(reading).cameras[0].fps, 0);
  EXPECT_EQ(figures.applied_to(reading).cameras[1].fps, 0.5);
}

}  // namespace
}  // namespace camlane::tests
