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

  /// `previous` is the running one, if any. A reload also starts again what has failed or has new files.
  Topology(Config config, RunResources& run, const Topology* previous, bool is_reload);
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
  /// Makes its rows those of the report.
  void show_rows() const;

  void plan();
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
  // In topology.cpp.
  [[nodiscard]] const Feed* earlier_feed(const FeedLayout& layout) const;
  void add_feed(const FeedLayout& layout, FeedTraits traits, FeedInput input, bool keeps_input);
  [[nodiscard]] std::shared_ptr<Camera> camera_for(const FeedLayout& layout);
  void add_cameras();
  void add_join(const FeedLayout& layout);
  [[nodiscard]] std::shared_ptr<Detection> detection_for(int stage);
  void add_branch(const FeedLayout& layout);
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
  FeedContext context_;
  Graph graph_;
  std::vector<std::shared_ptr<Detection>> detections_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  std::vector<std::string> remarks_;
};

}  // namespace camlane::pipeline
