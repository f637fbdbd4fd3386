#include "pipeline/run/synchronizer.hpp"

#include <algorithm>
#include <limits>

namespace camlane::pipeline {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();
/// Containers round their times to this.
constexpr Nanos kRounding = kMillisecond;

}  // namespace

Synchronizer::Synchronizer(const std::vector<bool>& has_outages, const Settings& settings)
    : settings_(settings), choices_(has_outages.size()) {
  for (const bool outages : has_outages) feeds_.push_back({Ring<Stamp>(settings.capacity), outages});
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
  return std::max({kSecond / 2, 3 * feed.period, settings_.live ? 2 * settings_.timeout : 0});
}

std::optional<Nanos> Synchronizer::next_time(const FeedState& feed, Nanos clock, bool may_expect) const {
  if (!feed.queue.empty()) return feed.queue.front().time;
  if (!may_expect || !feed.held || feed.ended || feed.lost || clock - feed.held->arrived > stale_after(feed))
    return {};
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
    if (!next || *next - earliest > period - std::min(kRounding, period / 8) ||
        feed.period + feed.period / 50 >= leader_period)
      continue;
    time = *next;
    leader_period = feed.period;
  }
  return time;
}

Synchronizer::Decision Synchronizer::decide(Nanos clock) {
  std::fill(choices_.begin(), choices_.end(), Choice());
  for (FeedState& feed : feeds_) {
    if (!settings_.live && feed.queue.empty() && !feed.ended) return {};
    if (!feed.queue.empty()) feed.period = feed.queue.front().period;
  }
  const Nanos period = fastest_period();
  const Nanos tolerance = settings_.tolerance.value_or(period / 2 - std::min(kRounding, period / 8));
  Nanos first_arrival = kNever;
  bool all_have_outages = true;
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    FeedState& feed = feeds_[i];
    // A camera's frame that belongs to a set already made is held, for the next.
    while (feed.has_outages && last_time_ && !feed.queue.empty() &&
           feed.queue.front().time <= *last_time_ + std::min(tolerance, period / 2))
      take(i);
    if (!settings_.live && feed.queue.empty() && !feed.ended) return {};
    if (!feed.queue.empty()) first_arrival = std::min(first_arrival, feed.queue.front().arrived);
    all_have_outages &= feed.has_outages;
  }
  if (first_arrival == kNever) return decide_without_frames(period, clock);

  const Nanos deadline = first_arrival + settings_.timeout;
  const bool may_wait =
      settings_.live && clock < deadline &&
      std::none_of(feeds_.begin(), feeds_.end(), [](const FeedState& feed) { return feed.queue.full(); });
  const Nanos time = leading_time(period, clock, may_wait);
  for (const FeedState& feed : feeds_) {
    const bool not_seen_yet = !last_time_ && !feed.ended;
    if (may_wait && feed.queue.empty() &&
        (not_seen_yet || next_time(feed, clock, true).value_or(kNever) <= time + tolerance))
      return {Decision::Kind::wait, deadline};
  }
  // A recording in which every camera was out shows that, as the live view did.
  if (!settings_.live && all_have_outages && last_time_ &&
      time - *last_time_ > std::max(kSecond / 2, 3 * period)) {
    return emit(*last_time_ + period, *last_time_, period, clock);
  }
  return emit(last_time_ ? std::max(time, *last_time_ + period / 4) : time, time + tolerance, period, clock);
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
    if (!advances && ((feed.lost && drained) || (feed.has_outages && age > stale_after(feed)))) continue;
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
