#include "api/web/feed_states.hpp"

namespace camlane::api {
namespace {

FeedState state_of_camera(const std::string& name, const Report& report) {
  const CameraReport* camera = row_named(report.cameras, name);
  // A reload may have come between the two.
  if (camera == nullptr) return {name, "connecting", "waiting for its first frame"};
  FeedState feed = {name, std::string(name_of(camera->state)), camera->error};
  // A camera can be far slower than it says.
  feed.period_s = std::max(camera->period_s, camera->nominal_fps > 0 ? 1 / camera->nominal_fps : 0);
  if (feed.is_live()) feed.why.clear();
  // With frames in flight it is a stage that is slow, and not the camera.
  if (feed.is_live() && camera->in_flight == 0 && camera->frames_out > 0 &&
      camera->idle_s > feed.patience_s()) {
    feed.state = "silent";
    feed.why = fmt::format("no frame for {:.0f} s", camera->idle_s);
  }
  if (feed.why.empty() && camera->state == CameraState::connecting) feed.why = "waiting for its first frame";
  if (feed.why.empty() && camera->state == CameraState::ended) feed.why = "it has no more frames";
  return feed;
}

FeedState state_of_join(const FeedLayout& join, const Topology& topology,
                        const std::vector<FeedState>& earlier) {
  FeedState feed = {join.name, "silent", "none of its cameras gives frames"};
  for (const Point point : join.joined) {
    for (const FeedState& member : earlier) {
      if (member.name != topology.graph().feeds()[point.feed].name || !member.is_live()) continue;
      const double period_s = feed.is_live() ? std::min(feed.period_s, member.period_s) : member.period_s;
      feed = {.name = join.name, .state = "live", .period_s = period_s};
    }
  }
  return feed;
}

}  // namespace

std::vector<FeedState> feed_states(const Topology& topology, const Report& report) {
  std::vector<FeedState> states;
  for (const auto& feed : topology.feeds()) {
    const FeedLayout& layout = feed->layout();
    if (layout.kind == FeedKind::camera) states.push_back(state_of_camera(layout.name, report));
    if (layout.kind == FeedKind::join) states.push_back(state_of_join(layout, topology, states));
    const std::string fault = feed->lane().fault();
    // A branch's fault shows under its camera's name.
    for (FeedState& state : states) {
      if (state.name != layout.name || fault.empty() || (!state.is_live() && state.state != "silent"))
        continue;
      state.state = "failing";
      state.why = fault;
    }
  }
  return states;
}

}  // namespace camlane::api
