#pragma once

#include <thread>

#include "pipeline/factory.hpp"
#include "pipeline/files/file_claims.hpp"
#include "pipeline/metrics/meters.hpp"
#include "pipeline/plan/graph.hpp"

namespace camlane::pipeline {

class Camera;
class Join;
class Lane;
class Output;
class Streams;
struct JoinMember;

struct RunOptions {
  /// For each camera.
  std::optional<std::int64_t> frames = {};
  std::optional<Nanos> wall_time = {};
  std::optional<Nanos> media_time = {};
  Nanos start = 0;
  /// Plays files at their own pace.
  bool realtime = false;
  bool overwrite = false;
  /// Outputs do their work but write nothing.
  bool discard = false;
  /// Refuses a live camera.
  bool replay = false;
  /// Only plans: live cameras are taken at their declared size, and no output is opened.
  bool check_only = false;
  bool show_progress = false;
  bool log_tables = true;
  Nanos launched = now();
  SpanListener on_span = {};
};

/// A whole run. Its life: construct, `attach` any consumers, `plan`, `start`, `wait`. The first three write
/// nothing, and throw a Refusal for whatever can be known to be wrong.
class Pipeline {
 public:
  Pipeline(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options = {});
  /// Stops, and finishes the outputs.
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] bool is_live(int feed) const;
  FileClaims& files() { return files_; }
  Meters& meters() { return meters_; }

  /// The consumer must outlive the run.
  void attach(int feed, Consumer& consumer);
  void plan();
  /// The plan in words. For between `plan` and `start`.
  [[nodiscard]] std::string describe() const;
  void start();

  // Any thread may call these.
  void request_stop();
  void wait() const { finished_.wait(); }
  bool wait_for(Nanos time) const { return finished_.wait_for(time); }
  /// Reading the recent window starts the next one.
  Report read(Window window);
  Report report() { return read(Window::run); }
  /// Rates and times of the last interval.
  Report recent_report();

 private:
  struct PlacedOutput {
    const OutputConfig* config;
    int feed;
    std::unique_ptr<Output> output;
  };

  void add_cameras();
  void add_lanes();
  void add_join(const Feed& feed, const std::vector<JoinMember>& members, int frames_in_flight);
  void add_outputs();
  [[nodiscard]] int in_flight(bool live, bool is_join = false) const;
  void plan_lanes();
  void check_memory() const;
  [[nodiscard]] std::size_t bytes_in(Memory memory) const;
  void run_to_the_end();
  void watch(const Flag& drained);
  void show_progress(Nanos elapsed) const;

  Config config_;
  std::shared_ptr<Device> device_;
  Factory& factory_;
  RunOptions options_;
  Graph graph_;
  FileClaims files_;
  Meters meters_;
  RunContext context_;
  std::unique_ptr<Streams> streams_;
  std::vector<std::unique_ptr<Camera>> cameras_;
  /// By feed; null for a camera.
  std::vector<std::unique_ptr<Join>> joins_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<PlacedOutput> outputs_;
  /// For each feed that is a join: the tap, in its source's lane, of each input.
  std::vector<std::vector<int>> join_taps_;

  Nanos epoch_ = 0;
  std::thread supervisor_;
  Flag finished_;
  std::mutex recent_mutex_;
  std::optional<Report> recent_;
};

}  // namespace camlane::pipeline
