#include "pipeline/run/join.hpp"

namespace camlane::pipeline {
namespace {

Synchronizer::Settings settings_for(const std::vector<JoinMember>& members, const SyncParams& sync) {
  Synchronizer::Settings settings;
  settings.live =
      std::any_of(members.begin(), members.end(), [](const JoinMember& member) { return member.live; });
  if (sync.tolerance_ms) settings.tolerance = from_seconds(*sync.tolerance_ms / 1000);
  if (settings.live) settings.timeout = from_seconds(sync.timeout_ms / 1000);
  constexpr int kLeastQueued = 3;
  constexpr int kMostQueued = 32;
  // Room for what a 60 fps camera sends while a set waits.
  const int sent_meanwhile = static_cast<int>(to_seconds(settings.timeout) * 60) + 1;
  // In a replay, room for the later frames that a detector takes before it gives up the first.
  int lookahead = 0;
  for (const JoinMember& member : members) lookahead = std::max(lookahead, member.lookahead);
  settings.capacity =
      settings.live ? std::clamp(sent_meanwhile, kLeastQueued, kMostQueued) : kLeastQueued + lookahead;
  return settings;
}

}  // namespace

class Join::JoinInput final : public Consumer {
 public:
  JoinInput(Join& join, JoinMember joined)
      : member(std::move(joined)),
        queued(join.settings_.capacity * member.nodes),
        held(member.nodes),
        join_(join) {}

  [[nodiscard]] FrameRequirements requirements() const override { return join_.requirements_; }
  [[nodiscard]] bool has_given_up() const override { return join_.is_unwanted_ && !has_left; }

  void deliver(std::span<const Frame> frames) override {
    std::unique_lock lock(join_.mutex_);
    if (!member.live) wait_for_room(lock);
    if (!index) return;
    bool is_overloaded = false;
    if (queued.full()) {
      join_.synchronizer_.drop_oldest(*index);
      for (std::size_t i = 0; i < frames.size(); ++i) queued.pop();
      join_.meter_.drop("queue_full");
      is_overloaded = join_.overload_.note_drop(now());
    }
    for (const Frame& frame : frames) queued.push(frame);
    const FrameInfo& info = frames[0].info;
    join_.synchronizer_.push(*index, {info.time, from_seconds(1 / info.fps), now()});
    lock.unlock();
    join_.has_news_.notify_one();
    if (is_overloaded) OverloadWarning::give(fmt::format("stage \"{}\"", join_.meter_.name()));
  }

  void camera_lost() override {
    const std::lock_guard lock(join_.mutex_);
    if (member.live && index) join_.synchronizer_.mark_lost(*index);
    join_.has_news_.notify_one();
  }

  void feed_ended(bool failed) override {
    const std::lock_guard lock(join_.mutex_);
    has_ended_ = true;
    if (index) join_.synchronizer_.mark_ended(*index, failed);
    join_.has_news_.notify_one();
  }

  void add_to(Jam& jam) const {
    if (queued.full()) jam.blocked.insert(member.origins.begin(), member.origins.end());
    if (queued.empty() && !has_ended_) jam.awaited.insert(member.origins.begin(), member.origins.end());
  }

  const JoinMember member;
  /// Its place among the members, while it is one.
  std::optional<int> index;
  std::atomic<bool> has_left = false;
  Ring<Frame> queued;
  std::vector<Frame> held;

 private:
  /// It may return without, and has then reported a failure. No config is known to need that, but a signal
  /// must end every run.
  void wait_for_room(std::unique_lock<std::mutex>& lock) {
    constexpr Nanos kStandstill = 5 * kSecond;
    const auto has_room = [&] { return !queued.full() || !index; };
    while (!join_.has_room_.wait_for(lock, std::chrono::seconds(1), has_room)) {
      if (!join_.is_stopping_ || !join_.is_waiting_ || join_.meters_.activity().idle_for() < kStandstill)
        continue;
      join_.meters_.report_failure(
          fmt::format("join \"{}\" is stuck and the run is ending, so it drops frames", join_.meter_.name()));
      return;
    }
  }

  Join& join_;
  bool has_ended_ = false;
};

Join::Join(const std::vector<JoinMember>& members, const SyncParams& sync, const StageInfo& stage,
           int in_flight, std::atomic<std::int64_t>& next_number, StageMeter& meter, Meters& meters)
    : next_number_(next_number),
      meter_(meter),
      meters_(meters),
      settings_(settings_for(members, sync)),
      synchronizer_(settings_),
      // A member's frames can be queued, held, or in a set in flight.
      requirements_{.pixels = stage.accepts,
                    .on_host = false,
                    .keeps_size = stage.keeps_input_sizes,
                    .quota = settings_.capacity + 1 + in_flight} {}

Join::~Join() = default;

bool Join::suits(const std::vector<JoinMember>& members, const SyncParams& sync,
                 const StageMeter& meter) const {
  return &meter == &meter_ && settings_for(members, sync) == settings_;
}

std::shared_ptr<Consumer> Join::make_input(const JoinMember& member) {
  return std::make_shared<JoinInput>(*this, member);
}

void Join::set_members(const std::vector<std::shared_ptr<Consumer>>& inputs) {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<JoinInput>> next;
  std::vector<Synchronizer::Member> members;
  for (const std::shared_ptr<Consumer>& consumer : inputs) {
    const JoinInput& input = *next.emplace_back(std::static_pointer_cast<JoinInput>(consumer));
    members.push_back({input.member.has_outages, input.index});
  }
  synchronizer_.set_members(members);
  for (const std::shared_ptr<JoinInput>& input : inputs_) input->index.reset();
  for (int index = 0; index < std::ssize(next); ++index) next[index]->index = index;
  for (const std::shared_ptr<JoinInput>& input : inputs_) input->has_left = !input->index;
  inputs_ = std::move(next);
  has_news_.notify_all();
  has_room_.notify_all();
}

void Join::wake() {
  const std::lock_guard lock(mutex_);
  has_news_.notify_all();
}

void Join::add_to(Jam& jam) {
  const std::lock_guard lock(mutex_);
  if (!is_waiting_) return;
  for (const auto& input : inputs_) input->add_to(jam);
}

LaneInput::Result Join::next(InputFrames& into, bool wait, const std::atomic<bool>& leaves) {
  using Kind = Synchronizer::Decision::Kind;
  std::unique_lock lock(mutex_);
  while (!leaves) {
    const Synchronizer::Decision decision = synchronizer_.decide(now());
    take_chosen();
    if (decision.kind == Kind::end) return Result::ended;
    if (decision.kind == Kind::set) {
      fill_set(decision, into);
      return Result::frames;
    }
    if (!wait) return Result::nothing_yet;
    if (decision.time == 0) {
      is_waiting_ = true;
      has_news_.wait(lock);
      is_waiting_ = false;
    } else {
      has_news_.wait_until(lock, time_point(decision.time));
    }
  }
  return Result::nothing_yet;
}

void Join::take_chosen() {
  bool taken = false;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Synchronizer::Choice& choice = synchronizer_.choices()[i];
    for (int count = 0; count < choice.take; ++count) {
      for (Frame& frame : inputs_[i]->held) frame = inputs_[i]->queued.pop();
      taken = true;
    }
    if (choice.skipped > 0) meter_.drop("late", choice.skipped);
  }
  if (taken) has_room_.notify_all();
}

void Join::fill_set(const Synchronizer::Decision& decision, InputFrames& into) {
  const Nanos moment = now();
  FrameInfo& info = into.info;
  info = {.number = next_number_++,
          .time = decision.time,
          .fps = 1 / to_seconds(decision.period),
          .captured = moment,
          .arrived = moment};
  std::size_t input = 0;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Synchronizer::Choice& choice = synchronizer_.choices()[i];
    for (const Frame& frame : inputs_[i]->held) {
      into.presence[input] = choice.presence;
      into.frames[input] = choice.presence == Presence::missing ? Frame() : frame;
      ++input;
      if (choice.take == 0 || choice.presence != Presence::current) continue;
      info.captured = std::min(info.captured, frame.info.captured);
      info.recorded_utc = frame.info.recorded_utc;
    }
  }
  meter_.add_skew(decision.skew);
}

}  // namespace camlane::pipeline
