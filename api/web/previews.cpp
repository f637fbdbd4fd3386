#include "api/web/previews.hpp"

namespace camlane::api {
namespace {

constexpr int kPreviewSide = 720;

/// Stages that a feed only passes share the preview of the one before.
std::string guest_name(const Topology& topology, Point point, PreviewSize size) {
  const FeedLayout& feed = topology.graph().feeds()[point.feed];
  return (size == PreviewSize::full ? "full preview of " : "preview of ") +
         (point.node == kFeedInput ? kDecode : topology.config().stages[feed.nodes[point.node].stage].name);
}

Point first_point_of(const FeedLayout& feed) {
  return {feed.index, feed.kind == FeedKind::join ? 0 : kFeedInput};
}

Point point_of(const Topology& topology, const std::string& feed, const std::string& stage) {
  const std::vector<FeedLayout>& feeds = topology.graph().feeds();
  const auto first =
      std::find_if(feeds.begin(), feeds.end(), [&](const FeedLayout& known) { return known.name == feed; });
  if (first == feeds.end()) refuse("there is no such camera");
  if (stage.empty()) return first_point_of(*first);
  for (const Point point : topology.graph().results_of(stage)) {
    if (feeds[point.feed].name == feed) return point;
  }
  refuse("that camera does not come out of that stage");
}

std::vector<std::string> previewed_stages(const Config& config) {
  std::vector<std::string> names = {kDecode};
  for (const StageConfig& stage : config.stages) names.push_back(stage.name);
  return names;
}

}  // namespace

void add_previews(const Topology& topology, Device& device, Preview::ToEncode& to_encode) {
  for (const auto& feed : topology.feeds()) {
    const FeedLayout& layout = feed->layout();
    for (Point point = first_point_of(layout); point.node < std::ssize(layout.nodes); ++point.node) {
      for (const PreviewSize size : {PreviewSize::scaled, PreviewSize::full}) {
        const int max_side = size == PreviewSize::scaled ? kPreviewSide : 0;
        feed->add_guest(guest_name(topology, point, size), point.node,
                        [&] { return std::make_shared<Preview>(max_side, device, to_encode); });
      }
    }
  }
}

std::shared_ptr<Preview> find_preview(const Topology& topology, const std::string& feed,
                                      const std::string& stage, PreviewSize size) {
  const Point point = point_of(topology, feed, stage);
  return std::static_pointer_cast<Preview>(
      topology.feeds()[point.feed]->guest(guest_name(topology, point, size)));
}

Json layout_of(const Topology& topology) {
  Json layout = Json::array();
  for (const std::string& stage : previewed_stages(topology.config())) {
    std::vector<std::string> feeds;
    for (const Point point : topology.graph().results_of(stage))
      feeds.push_back(topology.graph().feeds()[point.feed].name);
    layout.push_back({{"stage", stage}, {"feeds", feeds}});
  }
  return layout;
}

}  // namespace camlane::api
