#pragma once

#include "pipeline/run/batch_step.hpp"
#include "pipeline/run/feed_context.hpp"
#include "pipeline/run/jam.hpp"
#include "pipeline/run/lane_input.hpp"
#include "pipeline/run/part_thread.hpp"

namespace camlane::pipeline {

/// One feed that a `BatchStage` reads.
struct DetectionMember {
  FeedLabel feed;
  bool live = false;
  Origins origins;
  /// The frames that its branch's lane has in flight.
  int in_flight = 0;

  bool operator==(const DetectionMember&) const = default;
};

/// Runs one `BatchStage`: takes frames from its members' lanes, has their boxes found on its own thread, and
/// gives them to the lanes of their branches. No lane waits for the detector, unless it reads a file.
class Detection {
 public:
  /// `stage` counts the config's stages. Makes it, which may refuse. It never calls its detector while
  /// `previous`, which it is to replace, calls its own.
  Detection(int stage, std::vector<DetectionMember> members, const FeedContext& context,
            const Detection* previous);
  ~Detection();
  Detection(const Detection&) = delete;
  Detection& operator=(const Detection&) = delete;

  /// What to attach to a member's lane, and what its branch's lane reads.
  Consumer& input(int member);
  LaneInput& branch(int member);

  [[nodiscard]] std::vector<DetectionMember> members() const;
  [[nodiscard]] const StageConfig& config() const { return context_.run.config.stages[stage_]; }
  [[nodiscard]] const PartThread& thread() const { return thread_; }
  /// Whether a branch of it has failed.
  [[nodiscard]] bool has_failed() const;
  /// Tells its own row which row feeds it.
  void link_rows() const { meter_.add_source(tensor_meter_.name()); }
  /// The row that its members' lanes feed.
  [[nodiscard]] StageMeter& first_row() const { return tensor_meter_; }
  /// The most frames by which a member has to run ahead of its branch.
  [[nodiscard]] int lookahead() const { return batcher_.window() + 1; }
  [[nodiscard]] std::size_t bytes() const { return largest_batch_ * step_.stage().tensor_bytes(); }
  /// "4x3x640x640 float16"
  [[nodiscard]] std::string tensor_text() const;

  void allocate();
  /// `find_jam` is asked when a replay has stood still for a while.
  void start(const Launch& launch, std::function<Jam()> find_jam);
  /// From now on a detector that is stuck is given up, so that the branches end. Any thread may call it.
  void start_stop_deadline();
  /// Whether the detector was given up, and has still not returned. The destructor waits for it.
  [[nodiscard]] bool is_stuck() const { return is_stuck_; }

 private:
  class Port;

  /// Ends a branch now, whatever its member does.
  void cut_off(int member);
  void run();
  /// False at the end.
  bool wait_for_batch(std::unique_lock<std::mutex>& lock);
  void break_any_jam(int awaited, std::unique_lock<std::mutex>& lock);
  void warn_if_starved(int awaited);
  void wake_branches();
  void give_up_if_stuck(std::unique_lock<std::mutex>& lock);
  void fail_with(const std::string& reason);
  void count_drops(const char* reason, int frames);
  void warn_of_drop(const DetectionMember& member);

  int stage_;
  FeedContext context_;
  std::string title_;
  int largest_batch_;
  StageMeter& tensor_meter_;
  StageMeter& meter_;
  BatchStep step_;
  std::function<Jam()> find_jam_;
  std::shared_ptr<std::mutex> detector_turn_;

  std::mutex mutex_;
  std::condition_variable has_news_;
  Batcher batcher_;
  std::vector<std::unique_ptr<Port>> ports_;
  /// When the detector was called, or 0 while it rests.
  Nanos busy_since_ = 0;
  bool has_warned_of_drops_ = false;
  bool has_warned_of_stall_ = false;
  bool has_warned_of_starving_ = false;
  int open_members_ = 0;
  std::optional<Nanos> ending_since_;
  std::atomic<bool> is_stuck_ = false;
  PartThread thread_;
};

}  // namespace camlane::pipeline
