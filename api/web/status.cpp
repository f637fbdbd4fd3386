#include "api/web/status.hpp"

#include "api/web/feed_states.hpp"
#include "api/web/previews.hpp"
#include "api/web/tuning.hpp"
#include "api/web/verdict.hpp"
#include "api/web/web_server.hpp"
#include "stages/recording/recording.hpp"

namespace camlane::api {
namespace {

bool is_paced(const Topology& topology) {
  return std::any_of(topology.feeds().begin(), topology.feeds().end(), [](const auto& feed) {
    return feed->is_live() || (feed->input().camera && feed->input().camera->is_paced());
  });
}

Json feeds_of(const Topology& topology, const Report& report) {
  Json feeds = Json::array();
  for (const FeedState& feed : feed_states(topology, report)) {
    feeds.push_back({{"name", feed.name},
                     {"state", feed.state},
                     {"why", feed.why},
                     {"period_s", feed.period_s},
                     {"patience_s", feed.patience_s()}});
  }
  return feeds;
}

/// Null for `decode`, and for a stage that a reload has just removed.
Json tuning_if_any(Pipeline& pipeline, const std::string& stage) {
  try {
    return tuning_of(pipeline.stage_as_set(stage));
  } catch (const Refusal&) {
    return {};
  }
}

}  // namespace

Json Status::read(const std::string& stage) {
  if (figures_.is_due(now())) figures_.add(pipeline_.read(Window::watched), now());
  const Report report = figures_.applied_to(pipeline_.report());
  const std::shared_ptr<const Topology> topology = pipeline_.topology();
  const Verdict verdict = verdict_on(report, figures_, is_paced(*topology));
  const Params& sections = topology->config().sections;
  const bool has_control = sections.get<WebParams>().control;
  return {{"layout", layout_of(*topology)},
          {"feeds", feeds_of(*topology, report)},
          {"measured", figures_.are_known()},
          {"report", json_of(report)},
          {"verdict", {{"level", verdict.level}, {"text", verdict.text}, {"stage", verdict.stage}}},
          {"saves_incidents", has_control && sections.has<stages::RecordParams>()},
          {"tuning", has_control ? tuning_if_any(pipeline_, stage) : Json()}};
}

}  // namespace camlane::api
