#include "api/web/previews.hpp"

namespace camlane::api {
namespace {

constexpr int kPreviewSide = 720;
constexpr const char* kWholePreview = "preview";

/// Stages that a feed only passes share the preview of the one before.
std::string scaled_name(const Topology& topology, Point point) {
  const FeedLayout& feed = topology.graph().feeds()[point.feed];
  return "preview of " +
         (point.node == kFeedInput ? kDecode : topology.config().stages[feed.nodes[point.node].stage].name);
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
    const int first_node = layout.kind == FeedKind::join ? 0 : kFeedInput;
    const auto add = [&](const std::string& name, int node, int side) {
      feed->add_guest(name, node, [&] { return std::make_shared<Preview>(side, device, to_encode); });
    };
    for (int node = first_node; node < std::ssize(layout.nodes); ++node)
      add(scaled_name(topology, {layout.index, node}), node, kPreviewSide);
    if (layout.kind != FeedKind::branch) add(kWholePreview, first_node, 0);
  }
}

std::shared_ptr<Preview> find_preview(const Topology& topology, const std::string& feed,
                                      const std::string& stage) {
  const auto& feeds = topology.feeds();
  const auto first = std::find_if(feeds.begin(), feeds.end(),
                                  [&](const auto& known) { return known->layout().name == feed; });
  if (first == feeds.end()) refuse("there is no such camera");
  if (stage.empty()) return std::static_pointer_cast<Preview>((*first)->guest(kWholePreview));
  for (const Point point : topology.graph().results_of(stage)) {
    if (feeds[point.feed]->layout().name == feed)
      return std::static_pointer_cast<Preview>(feeds[point.feed]->guest(scaled_name(topology, point)));
  }
  refuse("that camera does not come out of that stage");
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
