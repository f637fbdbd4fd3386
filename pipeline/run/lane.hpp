#pragma once

#include "pipeline/base/queue.hpp"
#include "pipeline/plan/graph.hpp"
#include "pipeline/run/feed_context.hpp"
#include "pipeline/run/lane_input.hpp"
#include "pipeline/run/part_thread.hpp"
#include "pipeline/run/schedule.hpp"

namespace camlane::pipeline {

/// Takes one feed's frames from its input, through its stages, to its consumers, on one thread. It keeps a
/// few frames in flight, and plans again when the input's format changes.
///
/// Its stages and consumers are fixed. For others, a new lane is made and allocated while this one runs, and
/// takes over between two frames, with whichever input, stages and consumers the two share.
///
/// Except where a call says otherwise, it is set up by one thread, and then used only by its own.
class Lane {
 public:
  struct Setup {
    FeedLayout layout;
    FeedLabel feed;
    bool live = false;
    int most_in_flight = 1;
    LaneInput& input;
    /// Tells stages to stop waiting for a file that is stuck.
    StopDeadline deadline;
    /// The one that it is to take over from, if any. That must live until it has.
    const Lane* previous = nullptr;
  };

  /// Makes the stages that it cannot inherit, which may refuse.
  Lane(Setup setup, const FeedContext& context);

  /// Before planning. `row`, if given, is told which row feeds it. Returns the index of its first tap.
  int attach(Consumer& consumer, const std::vector<int>& nodes, StageMeter* row = nullptr);
  /// Whether it would do with these inputs just what `previous` does.
  [[nodiscard]] bool repeats_previous(const std::vector<Plan::Value>& inputs) const;

  /// Plans for what is known of the inputs before it runs, in place of any earlier plan.
  void plan_ahead(std::vector<Plan::Value> inputs);
  /// For after `plan_ahead` and before `allocate`.
  [[nodiscard]] const std::optional<Plan>& planned() const { return planned_; }
  /// For `camlane check`.
  [[nodiscard]] std::vector<std::string> notes() const;
  /// What a user should know of how it differs from `previous`. For before it starts.
  [[nodiscard]] std::vector<std::string> remarks() const;
  void allocate();

  /// The thread ends once the input has and every frame is delivered or counted as dropped, or once it has
  /// handed over.
  void start(const Launch& launch);
  /// It takes no more of an input that `next` shares. This does not wait, and needs `FeedContext::changing`.
  void hand_over_to(const Lane& next);
  /// Whether its consumers have been told of the end. It needs `FeedContext::changing`.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  // Any thread may call these.
  [[nodiscard]] const PartThread& thread() const { return thread_; }
  /// Raised once it has no more need of `previous`.
  [[nodiscard]] SharedFlag has_taken_over() const { return has_taken_over_; }
  [[nodiscard]] std::size_t bytes_in(Memory memory) const { return bytes_[static_cast<std::size_t>(memory)]; }
  /// What it last planned for, and what a tap then gets. They have no format where that is unknown.
  [[nodiscard]] std::vector<Plan::Value> known_inputs() const;
  [[nodiscard]] Plan::Value known_result(int tap) const;
  /// Tells the rows of its steps and consumers which rows feed them.
  void link_rows() const;
  void retune(const Config& config) const;
  /// Why no frame can pass it now. Empty while they can.
  [[nodiscard]] std::string fault() const;

 private:
  using Formats = std::vector<std::optional<FrameFormat>>;

  /// One for each node of the request.
  struct Instance {
    /// Shared with the other lanes that have the stage.
    std::shared_ptr<Formats> prepared_for;
    bool is_inherited = false;
    /// Why it is new, if its config is not.
    std::string remark = {};
  };
  struct Attached {
    Consumer* consumer;
    StageMeter* row;
    std::vector<int> nodes;
    int first_tap;
    bool is_inherited = false;

    [[nodiscard]] int taps() const { return static_cast<int>(nodes.size()); }
    [[nodiscard]] bool is_output() const { return row != nullptr && row->id().kind == StepKind::output; }
  };
  struct StartedFrame {
    int slot = 0;
    FrameInfo info;
    FrameToken token;
  };
  /// What the next lane goes on with.
  struct Handover {
    bool has_input = false;
    std::set<const Stage*> stages;
    std::set<const Consumer*> consumers;
  };

  // Planning, in lane_planning.cpp.
  [[nodiscard]] std::string claimant_of(int node) const;
  [[nodiscard]] std::vector<const StageConfig*> upstream_of(int node) const;
  void make_stage_of(int node);
  [[nodiscard]] int node_of(const Plan::Step& step) const;
  [[nodiscard]] std::string row_name_of(const Plan& plan, int value) const;
  void plan();
  void prepare_stage(const Plan& plan, const Plan::Step& step);
  void replan();

  // Taking and handing over, in lane_succession.cpp.
  bool inherit_stage(int node);
  [[nodiscard]] const Attached* find(const Consumer* consumer) const;
  /// Returns whether that changed any.
  bool inherit_output_sizes();
  std::shared_ptr<Stage> stage_fit_for(int node, InputFormats formats);
  void take_over();
  void finish_stages(const Handover& handover);
  void end();

  // Frames, in lane.cpp.
  void run();
  void tell_camera_lost();
  /// Starts or finishes one frame. Returns false at the end.
  bool advance();
  /// Returns whether any differs from what was planned for.
  bool note_formats();
  /// False if there is no memory for them.
  bool take_shared_buffers(int slot);
  [[nodiscard]] bool is_viewer(const Attached& attached) const;
  [[nodiscard]] bool has_lost_its_consumers() const;
  void start_next();
  void finish_oldest();
  void deliver(StartedFrame frame);
  void fail_with(const std::string& reason);
  void set_fault(const std::string& reason);
  bool should_time(Nanos moment);

  FeedLayout layout_;
  FeedLabel feed_;
  bool live_;
  LaneInput& input_;
  FeedContext context_;
  std::vector<Attached> consumers_;
  StopDeadline deadline_;

  /// Held while the members down to `links_` are used, and while the stages are asked or prepared. A feed's
  /// lanes share it, as they do stages.
  std::shared_ptr<std::recursive_mutex> planning_;
  PlanRequest request_;
  std::vector<Instance> instances_;
  std::vector<Plan::Value> known_inputs_;
  std::vector<Plan::Value> known_results_;
  std::vector<std::pair<StageMeter*, std::string>> links_;

  std::vector<Plan::Value> input_formats_;
  std::optional<Plan> planned_;
  std::unique_ptr<Schedule> schedule_;
  std::array<std::atomic<std::size_t>, 3> bytes_ = {};

  const Lane* previous_;
  /// What it inherits is then finished already.
  bool follows_the_end_;
  bool has_ended_;
  std::shared_ptr<Flag> has_taken_over_ = std::make_shared<Flag>();
  /// Set before `is_replaced_`.
  Handover handover_;
  std::atomic<bool> is_replaced_ = false;
  std::atomic<bool> leaves_input_ = false;
  Flag has_let_go_;

  InputFrames next_;
  std::vector<Frame> results_;
  /// By slot and tap.
  std::vector<std::vector<Need>> wanted_;
  Ring<StartedFrame> in_flight_;
  std::int64_t started_ = 0;
  Nanos last_timed_ = 0;
  std::unique_lock<std::mutex> turn_;
  /// Set while a live feed lacks the memory for its plan.
  std::optional<Nanos> retry_at_;
  bool has_lacked_a_buffer_ = false;
  std::atomic<bool> failed_ = false;
  mutable std::mutex fault_mutex_;
  std::string fault_;
  PartThread thread_;
};

}  // namespace camlane::pipeline
