#include "pipeline/plan/box_check.hpp"

#include <set>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"

namespace camlane::pipeline {
namespace {

/// The boxes that frames have at some point.
struct Supply {
  std::set<std::string> models;
  /// A stage that holds some of them over from earlier frames.
  std::optional<std::string> held_by;
  /// The models whose boxes were there, each with the stage that dropped them.
  std::map<std::string, std::string> dropped;
  /// A camera in the picture that no detector has seen.
  std::optional<std::string> unseen;
};

void add_detector(const StageConfig& stage, Supply& supply) {
  const auto& params = stage.params.get<BatchParams>();
  supply.models.insert(params.model);
  if (params.every > 1) supply.held_by = stage.name;
  supply.dropped.erase(params.model);
  supply.unseen.reset();
}

/// A joined picture is only as well covered as its worst part.
void add_joined(const Supply& input, Supply& supply) {
  supply.models.insert(input.models.begin(), input.models.end());
  if (input.held_by) supply.held_by = input.held_by;
  supply.dropped.insert(input.dropped.begin(), input.dropped.end());
  if (input.unseen) supply.unseen = input.unseen;
}

void check_need(const StageConfig& stage, const std::string& feed, const Supply& supply) {
  const BoxNeed need =
      stage.info.needs_boxes ? stage.info.needs_boxes(stage.params_for(feed)) : BoxNeed::none;
  if (need == BoxNeed::none) return;
  if (!supply.dropped.empty()) {
    const auto& [model, by] = *supply.dropped.begin();
    refuse(
        "{}: it needs the boxes of \"{}\", and the stage \"{}\" cannot carry them; put it before that stage, "
        "or detect after it",
        stage.where, model, by);
  }
  if (supply.unseen) {
    refuse("{}: it needs boxes, and the frames of \"{}\" come to it with none; put a detect stage before it",
           stage.where, *supply.unseen);
  }
  if (supply.held_by && need == BoxNeed::fresh) {
    refuse(
        "{}: \"every\" makes the stage \"{}\" hold boxes over from earlier frames, so these may miss what "
        "has moved or "
        "appeared; remove \"every\", or accept that here with \"held: true\"",
        stage.where, *supply.held_by);
  }
}

}  // namespace

void check_box_needs(const Config& config, const std::vector<FeedLayout>& feeds) {
  // By feed: at its input, and then after each node.
  std::vector<std::vector<Supply>> supplies;
  const auto supply_at = [&](Point point) { return supplies[point.feed][point.node - kFeedInput]; };
  for (const FeedLayout& feed : feeds) {
    Supply input;
    if (feed.kind == FeedKind::camera) input.unseen = feed.name;
    for (const Point point : feed.joined) add_joined(supply_at(point), input);
    if (feed.detected_by) add_detector(config.stages[*feed.detected_by], input);
    supplies.push_back({input});
    for (const FeedLayout::StageNode& node : feed.nodes) {
      const StageConfig& stage = config.stages[node.stage];
      Supply supply = supply_at({feed.index, node.input});
      check_need(stage, feed.name, supply);
      if (stage.info.boxes == BoxHandling::drops) {
        for (const std::string& model : std::exchange(supply.models, {})) supply.dropped[model] = stage.name;
        supply.held_by.reset();
      }
      supplies.back().push_back(std::move(supply));
    }
  }
}

void warn_of_unread_masks(const Config& config) {
  std::set<std::string> read;
  for (const StageConfig& stage : config.stages) read.insert(stage.from.begin(), stage.from.end());
  for (const OutputConfig& output : config.outputs) read.insert(output.from);
  for (const StageConfig& stage : config.stages) {
    // The last stage is what an output reads unless it says otherwise.
    if (!stage.info.hides || read.contains(stage.name) || &stage == &config.stages.back()) continue;
    log::warn("{}: no output or stage reads \"{}\", so it hides nothing in the outputs", stage.where,
              stage.name);
  }
}

}  // namespace camlane::pipeline
