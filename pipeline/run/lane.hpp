#pragma once

#include "pipeline/base/queue.hpp"
#include "pipeline/run/lane_input.hpp"
#include "pipeline/run/schedule.hpp"

namespace camlane::pipeline {

/// What all lanes share.
struct LaneContext {
  const Config& config;
  Device& device;
  Factory& factory;
  Streams& streams;
  Meters& meters;
};

/// Where the row of the config's nth stage goes, with room around it for the planner's own steps.
inline int rank_of_stage(std::ptrdiff_t position) { return 4 + 2 * static_cast<int>(position); }

/// Takes one feed's frames from its input, through its stages, to its consumers, on one thread. It keeps a
/// few frames under way, and plans again when the input's format changes.
class Lane {
 public:
  Lane(PlanRequest request, bool live, LaneInput& lane_input, const LaneContext& context);

  [[nodiscard]] const std::string& name() const { return request_.feed; }
  [[nodiscard]] bool is_live() const { return live_; }

  /// Before planning. `row`, if given, is told which row feeds it. Returns the index of its first tap.
  int attach(Consumer& consumer, StageMeter* row = nullptr);
  void tell_camera_lost();

  /// Plans for inputs that are known before the run.
  void plan_ahead(std::vector<Plan::Value> inputs);
  /// For after `plan_ahead` and before `allocate`.
  [[nodiscard]] const std::optional<Plan>& planned() const { return planned_; }
  [[nodiscard]] std::vector<std::string> notes() const;
  void allocate();

  /// Returns when the input has ended and every frame is delivered or counted as dropped.
  void run();

  [[nodiscard]] std::size_t bytes_in(Memory memory) const { return bytes_[static_cast<std::size_t>(memory)]; }

 private:
  struct Attached {
    Consumer* consumer;
    StageMeter* row;
    int first_tap;
    int taps;
  };

  struct StartedFrame {
    int slot = 0;
    FrameInfo info;
  };

  void plan();
  bool note_formats();
  void replan();
  void start(const FrameInfo& info);
  void finish_oldest();
  void deliver(const StartedFrame& frame);
  void fail_with(const std::string& reason);
  bool should_time(Nanos moment);

  PlanRequest request_;
  bool live_;
  LaneInput& lane_input_;
  LaneContext context_;
  std::vector<Attached> consumers_;
  std::optional<Plan> planned_;
  std::unique_ptr<Schedule> schedule_;
  std::array<std::atomic<std::size_t>, 3> bytes_ = {};

  std::vector<Frame> inputs_;
  std::vector<Presence> presence_;
  std::vector<Frame> results_;
  /// By slot and tap.
  std::vector<std::vector<char>> wanted_;
  Ring<StartedFrame> in_flight_;
  std::int64_t started_ = 0;
  Nanos last_timed_ = 0;
  std::unique_lock<std::mutex> turn_;
  bool failed_ = false;
};

}  // namespace camlane::pipeline
