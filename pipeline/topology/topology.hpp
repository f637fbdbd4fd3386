#pragma once

#include "pipeline/run/feed.hpp"
#include "pipeline/topology/run_resources.hpp"

namespace camlane::pipeline {

/// The feeds of one config. A run goes from one topology to the next, and the two share every part that the
/// change leaves alone.
///
/// One thread takes it through the calls below, in order. Up to `take_over` they leave the topology before as
/// it is, so a refusal only needs this one to be dropped. After that it does not change, and any thread may
/// read it.
class Topology {
 public:
  /// What the pipeline does for a topology's parts.
  struct Hooks {
    std::function<void()> request_stop;
    std::function<Jam()> find_jam;
  };

  /// How one follows another.
  struct Change {
    /// The running one. Null for a run's first.
    const Topology* previous = nullptr;
    /// What has failed, or has new files, is started again.
    bool is_reload = false;
    /// The ids of stages whose join or detector is not to be kept.
    std::set<int> renewed = {};
  };

  Topology(Config config, RunResources& run, Change change);
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;

  [[nodiscard]] const Config& config() const { return context_.run.config; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// By index.
  [[nodiscard]] const std::vector<std::unique_ptr<Feed>>& feeds() const { return feeds_; }
  [[nodiscard]] const std::vector<std::shared_ptr<Detection>>& detections() const { return detections_; }
  [[nodiscard]] std::size_t bytes_in(Memory memory) const;
  [[nodiscard]] std::vector<const PartThread*> threads() const;
  /// Whether any of them is running, other than a detector that was given up.
  [[nodiscard]] bool is_at_work() const;
  [[nodiscard]] bool has_only_live_feeds() const {
    return std::all_of(feeds_.begin(), feeds_.end(), std::mem_fn(&Feed::is_live));
  }
  void add_to(Jam& jam) const;
  void request_stop() const;
  /// Gives its stages the tunable parameters of a config that is otherwise its own.
  void retune(const Config& config) const;
  /// Makes its rows those of the report.
  void show_rows() const;

  void plan();
  /// Stages whose join or detector would hold frames of an old format. If there are any, this topology is
  /// dropped for one that renews them, so that the old frames drain through the old lanes.
  [[nodiscard]] std::set<int> stages_to_renew() const;
  /// The plan in words, for the first config of a run.
  [[nodiscard]] std::string describe() const;
  void allocate(const Hooks& hooks);
  /// What a user should know of the change, besides how the configs differ.
  [[nodiscard]] std::vector<std::string> remarks() const;
  /// Starts the threads of its new parts, behind the gate. Where one needs what a part of an `earlier`
  /// topology has, such as a device or a file, it waits for that to end.
  void start(const Launch& launch, const Hooks& hooks, const std::vector<const Topology*>& earlier);
  /// It neither waits nor fails. Returns what must be raised before `previous` is destroyed.
  std::vector<SharedFlag> take_over();

 private:
  // In topology.cpp and topology_joins.cpp.
  [[nodiscard]] const Feed* earlier_feed(const FeedLayout& layout) const;
  void add_feed(const FeedLayout& layout, FeedTraits traits, FeedInput input, bool keeps_input);
  [[nodiscard]] std::shared_ptr<Camera> camera_for(const FeedLayout& layout);
  void add_cameras();
  [[nodiscard]] bool keeps_join(const FeedLayout& layout, const std::vector<JoinMember>& members,
                                bool live) const;
  void require_files_in_step(const FeedLayout& layout, const FeedInput& input) const;
  void add_join(const FeedLayout& layout);
  [[nodiscard]] std::shared_ptr<Detection> detection_for(int stage);
  void add_branch(const FeedLayout& layout);
  [[nodiscard]] bool was_down(const OutputConfig& output, const Feed& feed) const;
  void add_outputs(int index);

  // In topology_start.cpp.
  /// Runs it for all their feeds at once, and refuses with all that they throw.
  void for_new_cameras(const std::function<void(Feed&)>& action) const;
  void check_memory() const;
  [[nodiscard]] std::vector<bool> find_paced_feeds() const;
  [[nodiscard]] CameraLimits limits_for(const Feed& feed, bool paced, const Hooks& hooks) const;
  void retire_previous(std::vector<SharedFlag>& awaited) const;

  RunResources& run_;
  const Topology* previous_;
  std::set<int> renewed_;
  FeedContext context_;
  Graph graph_;
  std::vector<std::shared_ptr<Detection>> detections_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  std::vector<std::string> remarks_;
};

}  // namespace camlane::pipeline
