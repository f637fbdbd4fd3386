#pragma once

#include <list>
#include <thread>

#include "pipeline/topology/topology.hpp"

namespace camlane::pipeline {

/// What a change did, in words, such as `added camera "rear"`.
using Changes = std::vector<std::string>;

/// A whole run. Its life: construct, add any guests, `plan`, `start`, `wait`. The first three write nothing,
/// and throw a Refusal for whatever can be known to be wrong.
class Pipeline {
 public:
  /// Adds consumers from outside the config to a topology's feeds, or refuses its config.
  using AddGuests = std::function<void(const Topology&)>;

  Pipeline(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options = {});
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  [[nodiscard]] Device& device() const { return *run_.device; }
  [[nodiscard]] FileClaims& files() const { return *run_.files; }
  [[nodiscard]] Meters& meters() const { return *run_.meters; }
  /// A change ends the reference's life. Where one can come, hold the `topology`.
  [[nodiscard]] const Config& config() const { return topology()->config(); }

  /// It is called now, and for the topology of each change.
  void add_guests(AddGuests add);
  void plan() { topology_->plan(); }
  /// The plan in words. For between `plan` and `start`.
  [[nodiscard]] std::string describe() const { return topology_->describe(); }
  void start();
  /// Returns once the outputs are finished, and no consumer will be called again.
  void stop();

  // Any thread may call the rest.

  /// The running one. It must not be held past the pipeline's end.
  [[nodiscard]] std::shared_ptr<const Topology> topology() const;
  [[nodiscard]] bool has_live_feed() const;
  /// With the parameters that have been set since it was read. Refuses an unknown name.
  [[nodiscard]] StageConfig stage_as_set(const std::string& name);

  // Each of these two throws a Refusal, and then has changed nothing, or else applies to every frame that has
  // not been started on. If all feeds are live, it also waits for what it removes to be finished.
  /// Reads the config's file again.
  Changes reload();
  Changes edit(const std::vector<StageEdit>& edits);

  void request_stop();
  void wait() const { finished_.wait(); }
  bool wait_for(Nanos time) const { return finished_.wait_for(time); }
  /// The run ends without it, but the destructor waits for it.
  [[nodiscard]] bool has_stuck_detector() const;
  /// Reading any window but the run's starts it again.
  Report read(Window window);
  Report report() { return read(Window::run); }
  /// Rates and times of the last interval.
  Report recent_report();

 private:
  /// A topology that another has taken over from.
  struct Retired {
    std::shared_ptr<const Topology> topology;
    /// It is freed once all of these are raised.
    std::vector<SharedFlag> awaited = {};
    std::shared_ptr<Flag> is_gone = std::make_shared<Flag>();
  };

  [[nodiscard]] Topology::Hooks hooks();
  [[nodiscard]] Jam find_jam() const;
  void supervise();
  void watch();
  void end_interval(Nanos elapsed, bool logs);
  void show_progress(Nanos elapsed) const;

  Changes change(const std::function<Config(const Config& running)>& make_config, bool is_reload);
  void require_a_run() const;
  Changes tune(const std::vector<StageEdit>& edits);
  /// With what has been tuned. It needs `tuning_`.
  [[nodiscard]] const Config& newest_config() const { return tuned_ ? *tuned_ : config(); }
  /// What a change starts from. Tunes that come after it are kept for the change's own config.
  Config config_to_change();
  // These need `run_.changing`.
  void require_room_for_a_change();
  std::shared_ptr<Topology> plan_topology(const Config& config, const Topology::Change& change);
  Changes replace_topology(const Config& running, const Config& config, bool is_reload);
  void end_change(bool is_accepted);
  void free_retired();

  RunResources run_;
  std::vector<AddGuests> guests_;
  Nanos epoch_ = 0;

  /// Held from the reading of a config until it runs.
  std::mutex change_turn_;
  /// Never held for long, so that a slow change delays no tune. The topology is replaced only with it as
  /// well.
  std::mutex tuning_;
  /// The topology's config, with the parameters that were tuned since it took over.
  std::optional<Config> tuned_;
  /// The latest of each parameter, since the last change began.
  std::vector<StageEdit> recent_tunes_;

  // Changed only under `run_.changing`.
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_over_ = false;
  bool has_leftovers_ = false;

  /// Never held for long. The topologies are replaced only with `run_.changing` as well.
  mutable std::mutex topologies_mutex_;
  std::shared_ptr<Topology> topology_;
  std::shared_ptr<const Topology> pending_;
  std::list<Retired> retired_;
  bool is_stopping_ = false;

  std::thread watcher_;
  std::thread supervisor_;
  Flag drained_;
  Flag finished_;
  std::mutex recent_mutex_;
  std::optional<Report> recent_;
};

}  // namespace camlane::pipeline
