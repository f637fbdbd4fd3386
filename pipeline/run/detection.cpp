#include "pipeline/run/detection.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/run/rows.hpp"

namespace camlane::pipeline {
namespace {

/// A model's first call may well take some seconds.
constexpr Nanos kStalledCall = 10 * kSecond;
constexpr Nanos kJammedAfter = kSecond / 2;
constexpr Nanos kLongStandstill = 3 * kSecond;
constexpr auto kCheckInterval = std::chrono::seconds(1);

const StageConfig& config_of(int stage, const FeedContext& context) {
  return context.run.config.stages[stage];
}

std::unique_ptr<BatchStage> make_batch_stage(const StageConfig& stage, const FeedContext& context) {
  return on_behalf_of(stage.where, [&] {
    return stage.info.make_batched({.params = stage.params, .name = stage.name, .files = context.run.files});
  });
}

template <class Value>
std::vector<Value> each(const std::vector<DetectionMember>& members, Value DetectionMember::*field) {
  std::vector<Value> values;
  values.reserve(members.size());
  for (const DetectionMember& member : members) values.push_back(member.*field);
  return values;
}

}  // namespace

/// One member's two ends: its lane delivers here, and its branch's lane reads from here.
class Detection::Port final : public Consumer, public LaneInput {
 public:
  Port(Detection& owner, int index, DetectionMember member)
      : member(std::move(member)), owner_(owner), index_(index) {}

  [[nodiscard]] FrameRequirements requirements() const override {
    return {.pixels = owner_.config().info.accepts,
            .on_host = false,
            .quota = owner_.batcher_.capacity(index_) + member.in_flight};
  }

  bool wants(const FrameInfo& /*info*/) override {
    if (is_closed) count_refused_frame();
    return !is_closed;
  }

  [[nodiscard]] bool has_given_up() const override { return is_closed || is_unwanted_; }

  void deliver(std::span<const Frame> frames) override {
    std::unique_lock lock(owner_.mutex_);
    if (!member.live) has_room.wait(lock, [&] { return !owner_.batcher_.is_full(index_) || is_closed; });
    if (is_closed) {
      count_refused_frame();
      return;
    }
    if (owner_.batcher_.push(index_, frames[0], now())) {
      owner_.meter_.drop("queue_full");
      owner_.warn_of_drop(member);
    }
    lock.unlock();
    owner_.has_news_.notify_one();
  }

  void camera_lost() override { tell_camera_lost(); }

  void feed_ended(bool failed) override {
    const std::lock_guard lock(owner_.mutex_);
    if (failed) has_failed = true;
    owner_.batcher_.mark_ended(index_);
    if (--owner_.open_members_ == 0 && member.live) owner_.ending_since_ = now();
    owner_.has_news_.notify_one();
    has_frame.notify_one();
  }

  Result next(InputFrames& into, bool wait, const std::atomic<bool>& leaves) override {
    Batcher& batcher = owner_.batcher_;
    std::unique_lock lock(owner_.mutex_);
    const auto has_news = [&] { return leaves || batcher.has_ready(index_) || batcher.has_ended(index_); };
    while (wait && !has_frame.wait_for(lock, kCheckInterval, has_news)) owner_.give_up_if_stuck(lock);
    if (leaves) return Result::nothing_yet;
    if (!batcher.has_ready(index_)) return batcher.has_ended(index_) ? Result::ended : Result::nothing_yet;
    while (wait && now() < batcher.due(index_)) has_frame.wait_until(lock, time_point(batcher.due(index_)));
    std::optional<Frame> frame = batcher.pop(index_, now());
    if (!frame) return Result::nothing_yet;
    lock.unlock();
    has_room.notify_one();
    into.info = frame->info;
    into.info.detected = now();
    into.frames[0] = std::move(*frame);
    into.presence[0] = Presence::current;
    return Result::frames;
  }

  void wake() override {
    const std::lock_guard lock(owner_.mutex_);
    has_frame.notify_all();
  }

  void count_out(FrameToken /*token*/, const FrameInfo& /*info*/, Nanos moment) override {
    owner_.context_.meters.note_frame_out(moment);
  }
  void count_drop(FrameToken /*token*/, const char* reason) override { owner_.meter_.drop(reason); }
  void give_up() override { is_unwanted_ = true; }
  bool close() override { return has_failed; }

  void abandon(const std::string& /*reason*/) override {
    has_failed = true;
    owner_.cut_off(index_);
  }

  DetectionMember member;
  std::condition_variable has_room;
  std::condition_variable has_frame;
  /// It takes no more frames.
  std::atomic<bool> is_closed = false;
  std::atomic<bool> has_failed = false;

 private:
  void count_refused_frame() {
    owner_.meter_.drop("failed");
    if (has_failed) owner_.context_.meters.note_failing(owner_.title_);
  }

  Detection& owner_;
  int index_;
  std::atomic<bool> is_unwanted_ = false;
};

Detection::Detection(int stage, std::vector<DetectionMember> members, const FeedContext& context,
                     const Detection* previous)
    : stage_(stage),
      context_(context),
      title_(fmt::format("stage \"{}\"", config_of(stage, context).name)),
      largest_batch_(config_of(stage, context).params.get<BatchParams>().batch.value_or(members.size())),
      tensor_meter_(meter_of_stage(stage, context, StepKind::tensor)),
      meter_(meter_of_stage(stage, context)),
      step_(make_batch_stage(config_of(stage, context), context), each(members, &DetectionMember::feed),
            tensor_meter_, meter_),
      detector_turn_(previous != nullptr ? previous->detector_turn_ : std::make_shared<std::mutex>()),
      batcher_(
          each(members, &DetectionMember::live),
          {.batch = largest_batch_, .every = config_of(stage, context).params.get<BatchParams>().every}) {
  open_members_ = static_cast<int>(members.size());
  for (DetectionMember& member : members)
    ports_.push_back(std::make_unique<Port>(*this, static_cast<int>(ports_.size()), std::move(member)));
}

Detection::~Detection() {
  for (int member = 0; member < std::ssize(ports_); ++member) cut_off(member);
}

Consumer& Detection::input(int member) { return *ports_[member]; }

LaneInput& Detection::branch(int member) { return *ports_[member]; }

std::vector<DetectionMember> Detection::members() const {
  std::vector<DetectionMember> members;
  members.reserve(ports_.size());
  for (const auto& port : ports_) members.push_back(port->member);
  return members;
}

bool Detection::has_failed() const {
  return std::any_of(ports_.begin(), ports_.end(), [](const auto& port) { return port->is_closed.load(); });
}

std::string Detection::tensor_text() const {
  return fmt::format("{}x{}", largest_batch_, step_.stage().tensor_text());
}

void Detection::allocate() {
  step_.allocate(largest_batch_, context_.run.device, context_.streams.of(tensor_meter_.id()));
}

void Detection::start(const Launch& launch, std::function<Jam()> find_jam) {
  find_jam_ = std::move(find_jam);
  thread_.start(launch, [this] {
    try {
      run();
    } catch (const std::exception& error) {
      fail_with(error.what());
    } catch (...) {
      fail_with("an unknown exception");
    }
    is_stuck_ = false;
  });
}

void Detection::start_stop_deadline() {
  const std::lock_guard lock(mutex_);
  if (!ending_since_) ending_since_ = now();
}

void Detection::cut_off(int member) {
  const std::lock_guard lock(mutex_);
  Port& port = *ports_[member];
  port.is_closed = true;
  count_drops("failed", batcher_.abandon(member));
  has_news_.notify_one();
  port.has_room.notify_one();
  port.has_frame.notify_one();
}

void Detection::run() {
  context_.run.device.bind_thread();
  const bool has_a_file =
      std::any_of(ports_.begin(), ports_.end(), [](const auto& port) { return !port->member.live; });
  std::unique_lock lock(mutex_);
  while (wait_for_batch(lock)) {
    busy_since_ = now();
    // Only this thread touches the batch.
    lock.unlock();
    const Activity::Busy busy(context_.meters.activity(), !has_a_file);
    std::unique_lock turn(*detector_turn_);
    std::vector<std::vector<Box>> found = step_.run(batcher_.batch());
    turn.unlock();
    lock.lock();
    busy_since_ = 0;
    has_warned_of_stall_ = false;
    batcher_.finish_batch(std::move(found));
  }
}

bool Detection::wait_for_batch(std::unique_lock<std::mutex>& lock) {
  using Kind = Batcher::Decision::Kind;
  while (true) {
    const Batcher::Decision decision = batcher_.decide(now());
    wake_branches();
    if (decision.kind != Kind::wait) return decision.kind == Kind::batch;
    if (decision.time != 0) {
      has_news_.wait_until(lock, time_point(decision.time));
    } else if (!decision.awaited) {
      has_news_.wait(lock);
    } else if (has_news_.wait_for(lock, kCheckInterval) == std::cv_status::timeout) {
      const Nanos idle_for = context_.meters.activity().idle_for();
      if (idle_for >= kJammedAfter) break_any_jam(*decision.awaited, lock);
      if (idle_for >= kLongStandstill) warn_if_starved(*decision.awaited);
    }
  }
}

/// A join with a wide tolerance pairs frames that are far apart in time. It then holds up the feed that a
/// batch is waiting for, until it gets a frame that is waiting for that batch.
void Detection::break_any_jam(int awaited, std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  const Jam jam = find_jam_();
  lock.lock();
  if (!overlap(ports_[awaited]->member.origins, jam.blocked)) return;
  for (int member = 0; member < std::ssize(ports_); ++member) {
    if (member == awaited || !batcher_.withholds(member)) continue;
    if (!overlap(ports_[member]->member.origins, jam.awaited)) continue;
    log::warn("{}: a join pairs frames that are far apart in time, so from here on a batch is one frame",
              title_);
    batcher_.stop_batching();
    return;
  }
}

/// As when one thread pushes to several cameras, and has got ahead with one.
void Detection::warn_if_starved(int awaited) {
  if (batcher_.is_full(awaited)) return;
  for (int member = 0; member < std::ssize(ports_); ++member) {
    if (!batcher_.is_full(member) || std::exchange(has_warned_of_starving_, true)) continue;
    log::warn(
        "{} waits for a frame of \"{}\", and takes no more of \"{}\" until then; cameras that are not live "
        "advance together, by their frames' times",
        title_, ports_[awaited]->member.feed.name, ports_[member]->member.feed.name);
  }
}

void Detection::wake_branches() {
  meter_.add_passed_over(batcher_.take_held_count());
  for (int member = 0; member < std::ssize(ports_); ++member) {
    if (batcher_.has_ready(member) || batcher_.has_ended(member)) ports_[member]->has_frame.notify_one();
  }
}

void Detection::give_up_if_stuck(std::unique_lock<std::mutex>& lock) {
  if (busy_since_ == 0 || !ending_since_ || now() - std::max(busy_since_, *ending_since_) < kStalledCall)
    return;
  busy_since_ = 0;
  is_stuck_ = true;
  lock.unlock();
  fail_with("its detector is stuck and the run is ending, so it was given up");
  lock.lock();
}

void Detection::fail_with(const std::string& reason) {
  context_.meters.report_failure(title_ + ": " + reason);
  std::unique_lock lock(mutex_);
  for (const auto& port : ports_) port->has_failed = true;
  busy_since_ = 0;
  count_drops("failed", batcher_.give_up_batch());
  lock.unlock();
  for (int member = 0; member < std::ssize(ports_); ++member) cut_off(member);
}

void Detection::count_drops(const char* reason, int frames) {
  if (frames > 0) meter_.drop(reason, frames);
}

void Detection::warn_of_drop(const DetectionMember& member) {
  if (!std::exchange(has_warned_of_drops_, true)) {
    log::warn(
        "{} is behind \"{}\", and drops frames for all that follows it; \"every\" gives a detector more time",
        title_, member.feed.name);
  }
  if (busy_since_ == 0 || now() - busy_since_ < kStalledCall) return;
  context_.meters.note_failing(title_);
  if (!std::exchange(has_warned_of_stall_, true))
    log::warn("{}: its detector has not returned for {:g} s, and its frames are dropped", title_,
              to_seconds(kStalledCall));
}

}  // namespace camlane::pipeline
