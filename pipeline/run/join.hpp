#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/consumer.hpp"
#include "pipeline/metrics/meters.hpp"
#include "pipeline/run/jam.hpp"
#include "pipeline/run/lane_input.hpp"
#include "pipeline/run/overload_warning.hpp"
#include "pipeline/run/synchronizer.hpp"

namespace camlane::pipeline {

/// One feed that is joined.
struct JoinMember {
  FeedId feed;
  /// How many of its nodes are joined. They travel together, as they are one moment.
  int nodes = 0;
  bool live = false;
  bool has_outages = false;
  Origins origins = {};
  /// The most frames that detectors before it hold back.
  int lookahead = 0;

  bool operator==(const JoinMember&) const = default;
};

/// Collects frames from several lanes, and gives the synchronizer's sets to the join's own lane.
class Join final : public LaneInput {
 public:
  /// It has no members until they are set. Those given here decide how it waits and how much it queues.
  Join(const std::vector<JoinMember>& members, const SyncParams& sync, const StageInfo& stage, int in_flight,
       std::atomic<std::int64_t>& next_number, StageMeter& meter, Meters& meters);
  ~Join() override;

  /// Whether one that was made with these would be the same.
  [[nodiscard]] bool suits(const std::vector<JoinMember>& members, const SyncParams& sync,
                           const StageMeter& meter) const;
  /// What to attach to a member's lane. It takes no frames unless it is among the members.
  std::shared_ptr<Consumer> make_input(const JoinMember& member);
  /// Those that it has already keep their frames. A lane that expects other sets must have been told to
  /// leave. Any thread may call it.
  void set_members(const std::vector<std::shared_ptr<Consumer>>& inputs);
  /// Whether all that reads it has failed. Any thread may ask.
  [[nodiscard]] bool is_unwanted() const { return is_unwanted_; }
  /// From now on a file that waits for a join which stands still is given up. Any thread may call it.
  void start_stop_deadline() { is_stopping_ = true; }
  /// If it is waiting for a frame. Any thread may call it.
  void add_to(Jam& jam);

  Result next(InputFrames& into, bool wait, const std::atomic<bool>& leaves) override;
  void wake() override;
  void count_out(FrameToken /*token*/, const FrameInfo& /*info*/, Nanos moment) override {
    meters_.note_frame_out(moment);
  }
  void count_drop(FrameToken /*token*/, const char* reason) override { meter_.drop(reason); }
  void abandon(const std::string& /*reason*/) override { failed_ = true; }
  void give_up() override { is_unwanted_ = true; }
  bool close() override { return failed_; }

 private:
  class JoinInput;

  void take_chosen();
  void fill_set(const Synchronizer::Decision& decision, InputFrames& into);

  std::atomic<std::int64_t>& next_number_;
  StageMeter& meter_;
  OverloadWarning overload_;
  Meters& meters_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::condition_variable has_room_;
  Synchronizer::Settings settings_;
  Synchronizer synchronizer_;
  FrameRequirements requirements_;
  std::vector<std::shared_ptr<JoinInput>> inputs_;
  bool failed_ = false;
  bool is_waiting_ = false;
  std::atomic<bool> is_unwanted_ = false;
  std::atomic<bool> is_stopping_ = false;
};

}  // namespace camlane::pipeline
