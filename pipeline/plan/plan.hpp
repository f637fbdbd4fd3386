#pragma once

#include "pipeline/factory.hpp"

namespace camlane::pipeline {

/// The order of one feed's work, with its formats, transfers and pool sizes.
struct Plan {
  /// The feed's inputs come first, then one for each step.
  struct Value {
    std::optional<FrameFormat> format;
    Memory memory = Memory::host;
    int buffers = 0;
    /// The step that makes it, or -1 for an input.
    int step = -1;
  };

  struct Step {
    /// Steps of one name share a stream and a row in the tables.
    std::string name;
    std::string type;
    /// Null for a transfer.
    std::shared_ptr<Stage> stage;
    std::vector<int> inputs;
    int output = 0;
    /// One of the config's stages. The others run only when something needs them.
    bool is_configured = false;
    bool is_on_demand = false;
  };

  std::vector<Value> values;
  std::vector<Step> steps;
  /// The value for each of the request's taps.
  std::vector<int> taps;

  [[nodiscard]] std::vector<std::optional<FrameFormat>> formats_of(const std::vector<int>& inputs) const;
  [[nodiscard]] std::size_t bytes_in(Memory memory) const;
  [[nodiscard]] std::size_t bytes_moved_by(const Step& step) const;
};

struct PlanRequest {
  struct StageNode {
    const StageConfig* config;
    std::shared_ptr<Stage> stage;
    int input;
  };

  struct SizedTap {
    Tap tap;
    /// What a consumer that keeps its size was first given.
    std::optional<Size> size = {};
  };

  std::string feed;
  std::vector<StageNode> nodes = {};
  std::vector<SizedTap> taps = {};
  /// One for a camera. A join's are in kernel memory already.
  std::vector<Plan::Value> inputs = {};
  bool is_join = false;
  Memory host_memory = Memory::host;
  Memory kernel_memory = Memory::host;
  /// Kernels read and write pinned memory, in place of transfers.
  bool mapped = false;
  int in_flight = 1;
};

/// Allocates nothing, and changes no stage. Refuses a stage that does not fit its input.
Plan make_plan(const PlanRequest& request, Factory& factory);

}  // namespace camlane::pipeline
