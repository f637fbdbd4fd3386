#pragma once

#include "pipeline/base/queue.hpp"
#include "pipeline/metrics/meters.hpp"
#include "pipeline/run/feed_context.hpp"
#include "pipeline/run/identities.hpp"
#include "pipeline/run/lane_input.hpp"
#include "pipeline/run/overload_warning.hpp"
#include "pipeline/run/part_thread.hpp"

namespace camlane::pipeline {

/// When a camera stops by itself.
struct CameraLimits {
  std::optional<std::int64_t> frames = {};
  std::optional<Nanos> media_time = {};
  /// A file's frames are held back until their time.
  bool paced = false;
  /// For a file that is added to a run that is not paced: how far that has got.
  Nanos first_time = 0;
  /// Called on its thread when its source has failed for good.
  std::function<void()> on_failure = {};
};

/// A source, and the queue between its thread and its lane. It is a `SourcePort` to the one, and a
/// `LaneInput` to the other.
class Camera final : public SourcePort, public LaneInput {
 public:
  /// Its frames go on from where `identity` has got to, which it keeps up.
  Camera(FeedLabel feed, std::unique_ptr<Source> source, FeedIdentity& identity, const FeedContext& context);

  /// Frames that it can have out at once: one being made, those queued, and those in flight.
  static int buffers_for(int in_flight) { return 1 + kQueued + in_flight; }

  [[nodiscard]] bool is_live() const { return live_; }
  [[nodiscard]] bool has_outages() const { return has_outages_; }
  [[nodiscard]] bool is_recorded() const { return is_recorded_; }
  [[nodiscard]] bool is_paced() const { return limits_.paced; }
  /// Whether it has stopped for a fault, its own or its consumers'.
  [[nodiscard]] bool has_broken_down() const { return failed_ || is_given_up_; }
  /// The time of its latest frame.
  [[nodiscard]] Nanos position() const { return position_; }
  [[nodiscard]] const PartThread& thread() const { return thread_; }
  [[nodiscard]] const SourceInfo& info() const { return info_; }
  /// The share of a file that has been played, if that can be told.
  [[nodiscard]] std::optional<double> progress() const;

  void probe();
  void prepare(int in_flight, const CameraLimits& limits);
  /// Its source runs once all of `after` are raised.
  void start(const Launch& launch, std::vector<SharedFlag> after);
  /// Any thread may call it.
  void request_stop() { stop_.raise(); }
  /// Stops it for good, since the config no longer has it. That it was absent is then no failure.
  void retire();

  [[nodiscard]] const Flag& stop() const override { return stop_; }
  [[nodiscard]] Nanos epoch() const override { return epoch_; }
  Frame acquire(const FrameFormat& format) override;
  bool push(Frame frame, Nanos work) override;
  bool wait_for_room(Nanos time) override { return queue_.wait_for_room(time) || stop_.raised(); }
  void count_undecoded(std::int64_t frames, const char* reason) override {
    meter_.drop_undecoded(frames, reason);
  }
  void set_decoder(const std::string& name) override;
  void set_chain(const std::string& elements) override;
  void report_lost(const std::string& reason) override;
  void report_damage(const std::string& what) override;

  Result next(InputFrames& into, bool wait, const std::atomic<bool>& leaves) override;
  void wake() override { queue_.wake(); }
  void count_out(FrameToken token, const FrameInfo& info, Nanos moment) override;
  void count_drop(FrameToken token, const char* reason) override { meter_.drop(std::move(token), reason); }
  void abandon(const std::string& reason) override;
  void give_up() override;
  bool close() override;

 private:
  static constexpr int kQueued = 3;

  struct Arrival {
    Frame frame;
    FrameToken token;
  };

  void run(Nanos epoch);
  void note_arrival(const Frame& frame);

  FeedLabel feed_;
  /// The source may refer to it.
  FeedContext context_;
  std::unique_ptr<Source> source_;
  bool live_;
  bool has_outages_;
  bool is_recorded_;
  FeedIdentity& identity_;
  std::int64_t first_number_ = 0;
  Device& device_;
  Meters& meters_;
  CameraMeter& meter_;
  StageMeter& decode_;
  SourceInfo info_;
  CameraLimits limits_;
  int buffers_ = 0;
  Nanos epoch_ = 0;
  FramePool pool_;
  Queue<Arrival> queue_{kQueued};
  Flag stop_;
  std::atomic<std::int64_t> pushed_ = 0;
  std::atomic<Nanos> position_ = 0;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> is_given_up_ = false;
  std::atomic<bool> is_retired_ = false;
  bool delivering_ = false;
  std::string lost_because_;
  OverloadWarning overload_;
  PartThread thread_;
};

}  // namespace camlane::pipeline
