#pragma once

#include "pipeline/factory.hpp"

namespace camlane::pipeline {

/// The order of one feed's work, with its formats, transfers and pool sizes.
struct Plan {
  static constexpr int kNoStep = -1;

  /// The feed's inputs come first, then one for each step.
  struct Value {
    std::optional<FrameFormat> format;
    Memory memory = Memory::host;
    int buffers = 0;
    /// The step that makes it.
    int step = kNoStep;

    [[nodiscard]] bool is_input() const { return step == kNoStep; }
  };

  struct Step {
    StepId id;
    /// The planner's step whose work it does, if any. For a preview or a stage, that is not its id's kind.
    std::optional<StepKind> work;
    /// For reports.
    std::string type;
    /// Null for a transfer.
    std::shared_ptr<Stage> stage;
    std::vector<int> inputs;
    int output = 0;
    /// Otherwise it runs only for the frames that a consumer wants of it.
    bool always_runs = false;
    BoxHandling boxes = BoxHandling::keeps;

    [[nodiscard]] bool is_configured() const { return id.kind == StepKind::stage; }
    [[nodiscard]] bool is_on_demand() const { return id.kind == StepKind::preview; }
    [[nodiscard]] bool reads(int value) const {
      return std::find(inputs.begin(), inputs.end(), value) != inputs.end();
    }
  };

  std::vector<Value> values;
  std::vector<Step> steps;
  /// The value for each of the request's taps.
  std::vector<int> taps;

  [[nodiscard]] std::vector<std::optional<FrameFormat>> formats_of(const std::vector<int>& inputs) const;
  /// How many steps read it, other than those that run only on demand.
  [[nodiscard]] int readers_of(int value) const;
  [[nodiscard]] std::size_t bytes_in(Memory memory) const;
  [[nodiscard]] std::size_t bytes_moved_by(const Step& step) const;
};

struct PlanRequest {
  struct StageNode {
    StepId id;
    const StageConfig* config;
    std::shared_ptr<Stage> stage;
    int input;
  };

  struct SizedTap {
    Tap tap;
    /// What a consumer that keeps its size was first given.
    std::optional<Size> size = {};
  };

  /// For errors.
  std::string feed;
  std::vector<StageNode> nodes = {};
  std::vector<SizedTap> taps = {};
  /// One for a camera. Those of a join or a branch are in kernel memory already.
  std::vector<Plan::Value> inputs = {};

  Memory host_memory = Memory::host;
  Memory kernel_memory = Memory::host;
  /// Kernels read and write pinned memory, in place of transfers.
  bool mapped = false;
  int in_flight = 1;
  /// If given, it is told a node's input formats before its stage is asked anything, and gives the stage to
  /// use.
  std::function<std::shared_ptr<Stage>(int node, InputFormats)> stage_for = {};
};

/// Allocates nothing, and changes no stage. Refuses a stage that does not fit its input.
Plan make_plan(const PlanRequest& request, Factory& factory);

}  // namespace camlane::pipeline
