#pragma once

#include <exception>

#include "pipeline/metrics/meters.hpp"
#include "pipeline/plan/plan.hpp"
#include "pipeline/run/shared_pools.hpp"
#include "pipeline/run/streams.hpp"

namespace camlane::pipeline {

/// Who needs a tap or a value for the frame at hand. A step that only a viewer needs is not counted in its
/// row, so that watching changes no stage's figures.
enum class Need : char { nobody, viewer, pipeline };

/// A plan with its pools and events: queues a frame's steps on their streams, and collects them again. Only
/// its lane's thread uses it. A slot is the place of one frame in flight.
class Schedule {
 public:
  struct Row {
    SharedStream* stream;
    StageMeter* meter;
    std::size_t bytes;
  };

  /// The plan's stages are prepared. `rows` has one for each step. Its pinned results come from `shared`,
  /// unless that is null.
  Schedule(Plan plan, std::vector<Row> rows, Device& device, FeedLabel feed, int slots, SharedPools* shared);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Whether a tap's on-demand steps have buffers for another frame.
  [[nodiscard]] bool has_room_for(int tap) const;

  /// True for a while after a stage was run only for a viewer, so that a slow one leaves time for the next
  /// frames.
  [[nodiscard]] bool keeps_viewers_waiting() const { return now() < viewers_wait_until_; }

  /// Before `submit`, takes the slot's buffers from the shared pools. Returns whether it has them all, which
  /// with `may_grow` it does unless it throws.
  bool take_shared_buffers(int slot, bool may_grow);

  /// Queues the stages that always run, and those that the `wanted` taps rest on. `slot` must be free.
  void submit(int slot, std::span<Frame> inputs, std::span<const Presence> presence, const FrameInfo& info,
              const std::vector<Need>& wanted, bool timed);
  /// Waits for all of that work. Throws with the stage's name if any of it failed.
  void complete(int slot);
  [[nodiscard]] const Frame& result(int slot, int tap) const { return slots_[slot].values[plan_.taps[tap]]; }
  void release(int slot);

 private:
  class StepTask final : public Task {
   public:
    void run(const Executor& on) noexcept override;
    [[nodiscard]] std::span<const ImageView> reads() const override { return inputs; }
    [[nodiscard]] const ImageView& writes() const override { return work.output; }

    Stage* stage = nullptr;
    std::vector<ImageView> inputs;
    Work work;
    std::unique_ptr<Event> started;
    std::unique_ptr<Event> ended;
    bool queued = false;
    bool is_counted = true;
    std::exception_ptr failure;
  };

  /// One frame in flight. It holds a lease on all that its steps read and write.
  struct InFlightFrame {
    std::vector<Frame> values;
    std::vector<Presence> presence;
    std::vector<StepTask> tasks;
    /// Values that a queued step waits for, so that the host need not.
    std::vector<char> awaited;
    FrameInfo info;
    Nanos submitted = 0;
    bool timed = false;
    std::exception_ptr failure;
  };

  void mark_needed_values(const std::vector<Need>& wanted);
  void queue_step(InFlightFrame& in_flight, int index);
  /// Returns the fault that the device reported, if any.
  [[nodiscard]] std::exception_ptr wait_for_steps(const InFlightFrame& in_flight) const;
  [[nodiscard]] const std::string& name_of(int step) const { return rows_[step].meter->name(); }
  void measure(const InFlightFrame& in_flight, int index);
  [[nodiscard]] std::exception_ptr blame(int step, const std::exception_ptr& failure) const;

  Plan plan_;
  std::vector<Row> rows_;
  Device& device_;
  FeedLabel feed_;
  /// By value. A step's has the one or the other.
  std::vector<FramePool> pools_;
  std::vector<std::unique_ptr<SharedPool::Share>> shares_;
  std::vector<InFlightFrame> slots_;
  // By value, for the frame at hand.
  std::vector<Need> needed_;
  std::vector<Nanos> ready_at_;
  Nanos viewers_wait_until_ = 0;
};

}  // namespace camlane::pipeline
