#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/consumer.hpp"
#include "pipeline/ids.hpp"

namespace camlane::pipeline {

/// A place that frames pass: a node of a feed, or its input.
struct Point {
  FeedIndex feed;
  int node;
};

/// The frames of one camera, join or branch, and the stages that they go through.
struct FeedLayout {
  struct StageNode {
    /// An index into the config's stages.
    int stage;
    /// An earlier node, or `kFeedInput`.
    int input;
    /// The stages that its frames have been through since their camera or their join, the latest first.
    std::vector<int> upstream = {};
  };

  FeedIndex index;
  FeedKind kind;
  std::string name;
  /// A join's own stage is its first node.
  std::vector<StageNode> nodes = {};
  /// What a join reads, grouped by feed, or where a branch starts. Empty for a camera.
  std::vector<Point> joined = {};
  std::vector<JoinedInput> joined_names = {};
  /// For a branch: the stage that it starts at, among the config's.
  std::optional<int> detected_by = {};
  /// The camera or join whose frames these are, as in `camera "front"`.
  std::string title = {};
  /// The same for this feed in any config that has it.
  std::string key = {};
};

/// Who reads what: `from` and `cameras` worked out. Cameras come first, and any other feed after its inputs.
class Graph {
 public:
  explicit Graph(const Config& config);

  [[nodiscard]] const std::vector<FeedLayout>& feeds() const { return feeds_; }
  /// Where a stage's results are, one for each feed that leaves it. Refuses an unknown stage.
  [[nodiscard]] const std::vector<Point>& results_of(const std::string& stage) const;
  /// The results that an output takes.
  [[nodiscard]] std::vector<Point> points_of(const OutputConfig& output) const;

 private:
  [[nodiscard]] std::vector<Point> inputs_of(const std::vector<std::string>& from, const CameraList& cameras,
                                             const std::string& where) const;
  [[nodiscard]] bool applies(const CameraList& cameras, Point point) const;
  [[nodiscard]] std::vector<int> stages_up_to(Point point) const;
  void add_stage(const StageConfig& stage, int index);
  Point add_node(Point input, int stage);
  Point add_branch(Point input, const StageConfig& stage, int stage_index);
  void add_join(const StageConfig& stage, int index);

  std::vector<FeedLayout> feeds_;
  std::map<std::string, std::vector<Point>> results_;
};

}  // namespace camlane::pipeline
