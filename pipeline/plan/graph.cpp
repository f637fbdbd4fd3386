#include "pipeline/plan/graph.hpp"

#include <algorithm>

#include "pipeline/base/errors.hpp"
#include "pipeline/plan/box_check.hpp"

namespace camlane::pipeline {

Graph::Graph(const Config& config) {
  for (const CameraConfig& camera : config.cameras) {
    const auto index = static_cast<FeedIndex>(feeds_.size());
    results_[kDecode].push_back({index, kFeedInput});
    feeds_.push_back({.index = index,
                      .kind = FeedKind::camera,
                      .name = camera.name,
                      .title = fmt::format("camera \"{}\"", camera.name),
                      .key = "camera/" + camera.name});
  }
  for (std::size_t index = 0; index < config.stages.size(); ++index)
    add_stage(config.stages[index], static_cast<int>(index));
  check_box_needs(config, feeds_);
  warn_of_unread_masks(config);
}

const std::vector<Point>& Graph::results_of(const std::string& stage) const {
  if (results_.contains(stage)) return results_.at(stage);
  std::vector<std::string> known;
  for (const auto& [name, points] : results_) known.push_back(name);
  refuse("there is no stage \"{}\"{}", stage, suggest(stage, known));
}

bool Graph::applies(const CameraList& cameras, Point point) const {
  return !cameras || contains(*cameras, feeds_[point.feed].name);
}

std::vector<Point> Graph::inputs_of(const std::vector<std::string>& from, const CameraList& cameras,
                                    const std::string& where) const {
  std::vector<Point> points;
  std::vector<std::string> present;
  for (const std::string& stage : from) {
    for (const Point point : results_of(stage)) {
      points.push_back(point);
      present.push_back(feeds_[point.feed].name);
    }
  }
  if (!cameras) return points;
  for (const std::string& camera : *cameras) {
    if (!contains(present, camera)) {
      refuse(
          "{}: \"{}\" does not come out of \"{}\", which gives {}; set \"from\" to a stage before the join",
          where, camera, join(from), join(present));
    }
  }
  return points;
}

std::vector<Point> Graph::points_of(const OutputConfig& output) const {
  std::vector<Point> points = inputs_of({output.from}, output.cameras, output.where);
  std::erase_if(points, [&](Point point) { return !applies(output.cameras, point); });
  return points;
}

void Graph::add_stage(const StageConfig& stage, int index) {
  std::vector<Point> results = inputs_of(stage.from, stage.cameras, stage.where);
  if (stage.info.joins) {
    add_join(stage, index);
    return;
  }
  for (Point& point : results) {
    if (!applies(stage.cameras, point)) continue;
    point = stage.info.make_batched ? add_branch(point, stage, index) : add_node(point, index);
  }
  results_[stage.name] = results;
}

std::vector<int> Graph::stages_up_to(Point point) const {
  const FeedLayout& feed = feeds_[point.feed];
  if (point.node == kFeedInput && !feed.detected_by) return {};
  const bool is_a_node = point.node != kFeedInput;
  std::vector<int> stages = is_a_node ? feed.nodes[point.node].upstream : stages_up_to(feed.joined[0]);
  stages.insert(stages.begin(), is_a_node ? feed.nodes[point.node].stage : feed.detected_by.value());
  return stages;
}

Point Graph::add_node(Point input, int stage) {
  std::vector<FeedLayout::StageNode>& nodes = feeds_[input.feed].nodes;
  nodes.push_back({stage, input.node, stages_up_to(input)});
  return {input.feed, static_cast<int>(nodes.size()) - 1};
}

Point Graph::add_branch(Point input, const StageConfig& stage, int stage_index) {
  const auto index = static_cast<FeedIndex>(feeds_.size());
  feeds_.push_back({.index = index,
                    .kind = FeedKind::branch,
                    .name = feeds_[input.feed].name,
                    .joined = {input},
                    .detected_by = stage_index,
                    .title = feeds_[input.feed].title,
                    .key = "branch/" + feeds_[input.feed].name + "/" + stage.name});
  return {index, kFeedInput};
}

void Graph::add_join(const StageConfig& stage, int index) {
  FeedLayout joined = {.index = static_cast<FeedIndex>(feeds_.size()),
                       .kind = FeedKind::join,
                       .name = stage.name,
                       .nodes = {{index, kFeedInput}},
                       .title = fmt::format("join \"{}\"", stage.name),
                       .key = "join/" + stage.name};
  std::vector<std::string> order;
  for (const FeedLayout& feed : feeds_) {
    if (feed.kind != FeedKind::branch) order.push_back(feed.name);
  }
  if (stage.cameras) order = *stage.cameras;
  std::vector<Point> after = {{joined.index, 0}};
  for (auto camera = order.begin(); camera != order.end(); ++camera) {
    if (std::find(order.begin(), camera, *camera) != camera)
      refuse("{}: \"cameras\" lists \"{}\" twice", stage.where, *camera);
    for (const std::string& from : stage.from) {
      for (const Point point : results_of(from)) {
        if (feeds_[point.feed].name != *camera) continue;
        joined.joined.push_back(point);
        joined.joined_names.push_back({*camera, from});
      }
    }
  }
  for (const Point point : results_of(stage.from.back())) {
    if (!applies(stage.cameras, point)) after.push_back(point);
  }
  feeds_.push_back(std::move(joined));
  results_[stage.name] = after;
}

}  // namespace camlane::pipeline
