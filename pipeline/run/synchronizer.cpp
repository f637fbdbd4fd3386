#include "pipeline/run/synchronizer.hpp"

#include <algorithm>

namespace camlane::pipeline {
namespace {

/// Containers round their times to this.
constexpr Nanos kRounding = kMillisecond;
/// A camera is out once it has been silent for this long, and for this many of its periods.
constexpr Nanos kShortestOutage = kSecond / 2;
constexpr int kPeriodsOfAnOutage = 3;
/// Rates within a fiftieth, such as 29.97 and 30, count as one, so that the lead stays with the first of
/// them.
constexpr int kSameRateDivisor = 50;

/// What rounding may have moved a time by. At high rates it must stay a small part of the period.
Nanos slack(Nanos period) { return std::min(kRounding, period / 8); }

Nanos shortest_outage(Nanos period) { return std::max(kShortestOutage, kPeriodsOfAnOutage * period); }

}  // namespace

void Synchronizer::set_members(const std::vector<Member>& members) {
  std::vector<FeedState> feeds;
  feeds.reserve(members.size());
  for (const Member& member : members) {
    feeds.push_back(member.before ? std::move(feeds_[*member.before])
                                  : FeedState{Ring<Stamp>(settings_.capacity), member.has_outages});
  }
  feeds_ = std::move(feeds);
  choices_.assign(feeds_.size(), {});
}

void Synchronizer::push(int feed, Stamp stamp) {
  feeds_[feed].queue.push(stamp);
  feeds_[feed].lost = false;
}

void Synchronizer::mark_ended(int feed, bool failed) {
  feeds_[feed].ended = true;
  feeds_[feed].lost |= failed;
}

void Synchronizer::take(std::size_t feed) {
  FeedState& state = feeds_[feed];
  choices_[feed].skipped += state.held_was_shown ? 0 : 1;
  ++choices_[feed].take;
  state.held = state.queue.pop();
  state.held_was_shown = false;
}

Nanos Synchronizer::fastest_period() const {
  Nanos fastest = kNever;
  for (const FeedState& feed : feeds_) {
    if (feed.period > 0 && !(feed.ended && feed.queue.empty())) fastest = std::min(fastest, feed.period);
  }
  return fastest;
}

Nanos Synchronizer::stale_after(const FeedState& feed) const {
  // A camera that is only late is given the timeout twice over.
  return std::max(shortest_outage(feed.period), settings_.live ? 2 * settings_.timeout : 0);
}

/// Of the next queued frame or, if `may_expect`, of the one that a healthy feed is about to send.
std::optional<Nanos> Synchronizer::next_time(const FeedState& feed, Nanos clock, bool may_expect) const {
  if (!feed.queue.empty()) return feed.queue.front().time;
  if (!may_expect || !feed.held || feed.ended || feed.lost || clock - feed.held->arrived > stale_after(feed))
    return {};
  // If the last set went without that frame, the one to expect is the one after.
  return std::max(feed.held->time + feed.period, last_time_.value_or(0) + feed.period / 2 + 1);
}

/// The next time of the fastest feed that is less than a period behind the earliest.
Nanos Synchronizer::leading_time(Nanos period, Nanos clock, bool may_expect) const {
  Nanos earliest = kNever;
  for (const FeedState& feed : feeds_) {
    if (!feed.queue.empty()) earliest = std::min(earliest, feed.queue.front().time);
  }
  Nanos time = earliest;
  Nanos leader_period = kNever;
  for (const FeedState& feed : feeds_) {
    const std::optional<Nanos> next = next_time(feed, clock, may_expect);
    if (!next) continue;
    const bool is_behind = *next - earliest > period - slack(period);
    const bool is_faster = feed.period + feed.period / kSameRateDivisor < leader_period;
    if (is_behind || !is_faster) continue;
    time = *next;
    leader_period = feed.period;
  }
  return time;
}

/// A replay decides only once it has seen the next frame of every feed.
bool Synchronizer::replay_must_wait_for(const FeedState& feed) const {
  return !settings_.live && feed.queue.empty() && !feed.ended;
}

/// A camera's frames that belong to a set already made open no new one. The last of them is held, for the
/// next.
void Synchronizer::take_late_frames(std::size_t index, Nanos within) {
  const FeedState& feed = feeds_[index];
  if (!feed.has_outages || !last_time_) return;
  while (!feed.queue.empty() && feed.queue.front().time <= *last_time_ + within) take(index);
}

/// Whether a feed with nothing queued is likely to send a frame from before `reach`.
bool Synchronizer::expects_a_frame(Nanos reach, Nanos clock) const {
  return std::any_of(feeds_.begin(), feeds_.end(), [&](const FeedState& feed) {
    if (!feed.queue.empty()) return false;
    const bool not_seen_yet = !last_time_ && !feed.ended;
    return not_seen_yet || next_time(feed, clock, true).value_or(kNever) <= reach;
  });
}

Synchronizer::Decision Synchronizer::decide(Nanos clock) {
  const Decision wait_for_news = {.kind = Decision::Kind::wait};
  std::fill(choices_.begin(), choices_.end(), Choice());

  // The pace: the fastest feed's period. By default a frame goes to the set that it is nearest to.
  for (FeedState& feed : feeds_) {
    if (replay_must_wait_for(feed)) return wait_for_news;
    if (!feed.queue.empty()) feed.period = feed.queue.front().period;
  }
  const Nanos period = fastest_period();
  const Nanos tolerance = settings_.tolerance.value_or(period / 2 - slack(period));

  // What is left in the queues after this can open a set.
  Nanos first_arrival = kNever;
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    take_late_frames(i, std::min(tolerance, period / 2));
    if (replay_must_wait_for(feeds_[i])) return wait_for_news;
    if (!feeds_[i].queue.empty()) first_arrival = std::min(first_arrival, feeds_[i].queue.front().arrived);
  }
  if (first_arrival == kNever) return decide_without_frames(period, clock);

  // A live set waits for its stragglers until the timeout, or until waiting would cost a frame.
  const Nanos deadline = first_arrival + settings_.timeout;
  const bool a_queue_is_full =
      std::any_of(feeds_.begin(), feeds_.end(), [](const FeedState& feed) { return feed.queue.full(); });
  const bool may_wait = settings_.live && clock < deadline && !a_queue_is_full;
  const Nanos time = leading_time(period, clock, may_wait);
  const Nanos reach = time + tolerance;
  if (may_wait && expects_a_frame(reach, clock)) return {.kind = Decision::Kind::wait, .time = deadline};
  if (!last_time_) return emit(time, reach, period, clock);

  // A recording in which every camera was out shows that, as the live view did: sets go on with no new frame.
  const bool all_have_outages =
      std::all_of(feeds_.begin(), feeds_.end(), [](const FeedState& feed) { return feed.has_outages; });
  if (!settings_.live && all_have_outages && time - *last_time_ > shortest_outage(period))
    return emit(*last_time_ + period, *last_time_, period, clock);

  // Sets' times always rise, by a step that a container can tell apart, also when the lead changes hands.
  const Nanos least_step = period / 4;
  return emit(std::max(time, *last_time_ + least_step), reach, period, clock);
}

Synchronizer::Decision Synchronizer::decide_without_frames(Nanos period, Nanos clock) {
  if (std::all_of(feeds_.begin(), feeds_.end(), [](const FeedState& feed) { return feed.ended; }))
    return {Decision::Kind::end};
  if (!last_time_ || period == kNever) return {};
  // With every camera gone, sets go on at the old pace, so that the last picture does not stay up.
  Nanos due = last_clock_ + period;
  for (const FeedState& feed : feeds_) {
    if (feed.held && !feed.lost && !feed.ended)
      due = std::max(due, feed.held->arrived + stale_after(feed) + 1);
  }
  if (clock < due) return {Decision::Kind::wait, due};
  return emit(*last_time_ + (clock - last_clock_), *last_time_, period, clock);
}

/// Makes the set at `time`, in which each feed moves on to its next frame if that is no later than `reach`.
Synchronizer::Decision Synchronizer::emit(Nanos time, Nanos reach, Nanos period, Nanos clock) {
  Nanos earliest = kNever;
  Nanos latest = -kNever;
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    FeedState& feed = feeds_[i];
    const bool advances = !feed.queue.empty() && feed.queue.front().time <= reach;
    if (advances) take(i);
    if (!feed.held) continue;
    const Nanos age = settings_.live ? clock - feed.held->arrived : time - feed.held->time;
    const bool drained = !advances && feed.queue.empty();
    const bool is_out = (feed.lost && drained) || (feed.has_outages && age > stale_after(feed));
    if (!advances && is_out) continue;
    feed.held_was_shown = true;
    // A slower feed's last frame is current for its whole period, whenever the news of its end came.
    const bool over = feed.ended && drained && !feed.has_outages && reach >= feed.held->time + feed.period;
    choices_[i].presence = over ? Presence::ended : Presence::current;
    if (over) continue;
    earliest = std::min(earliest, feed.held->time);
    latest = std::max(latest, feed.held->time);
  }
  last_time_ = time;
  last_clock_ = clock;
  return {Decision::Kind::set, time, period, latest >= earliest ? latest - earliest : 0};
}

}  // namespace camlane::pipeline
