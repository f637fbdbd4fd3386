#pragma once

#include <optional>
#include <vector>

#include "pipeline/base/queue.hpp"
#include "pipeline/stage.hpp"

namespace camlane::pipeline {

/// Decides which frames of several feeds form a set. It sees only times, and is given the clock.
///
/// The fastest feed sets the pace. Each other feed adds its next frame if that is no more than the tolerance
/// ahead, and otherwise its last one again. Without live feeds the clock plays no part, so replays agree.
class Synchronizer {
 public:
  struct Settings {
    /// Sets do not wait for ever.
    bool live = false;
    std::optional<Nanos> tolerance = {};
    Nanos timeout = 0;
    int capacity = 1;
    bool operator==(const Settings&) const = default;
  };

  struct Stamp {
    Nanos time = 0;
    Nanos period = 0;
    Nanos arrived = 0;
  };

  struct Choice {
    /// How many queued frames to take. The last one taken replaces the one held.
    int take = 0;
    Presence presence = Presence::missing;
    /// Frames taken that will be in no set.
    int skipped = 0;
  };

  struct Decision {
    enum class Kind { set, wait, end };
    Kind kind = Kind::wait;
    /// The set's time, or when to ask again (0 for when something happens).
    Nanos time = 0;
    Nanos period = 0;
    Nanos skew = 0;
  };

  /// It has no members until they are set.
  explicit Synchronizer(const Settings& settings) : settings_(settings) {}

  struct Member {
    /// Whether its times are capture times, so that a gap is an outage.
    bool has_outages = false;
    /// Its place so far, if it has one.
    std::optional<int> before = {};
  };
  /// The others go, with what they have queued.
  void set_members(const std::vector<Member>& members);

  void push(int feed, Stamp stamp);
  void drop_oldest(int feed) { feeds_[feed].queue.pop(); }
  void mark_lost(int feed) { feeds_[feed].lost = true; }
  void mark_ended(int feed, bool failed);

  /// The `take` of each of `choices()` applies whatever the decision.
  Decision decide(Nanos clock);
  [[nodiscard]] const std::vector<Choice>& choices() const { return choices_; }

 private:
  struct FeedState {
    Ring<Stamp> queue;
    bool has_outages;
    std::optional<Stamp> held = {};
    bool held_was_shown = true;
    Nanos period = 0;
    bool lost = false;
    bool ended = false;
  };

  void take(std::size_t feed);
  void take_late_frames(std::size_t index, Nanos within);
  [[nodiscard]] bool replay_must_wait_for(const FeedState& feed) const;
  [[nodiscard]] bool expects_a_frame(Nanos reach, Nanos clock) const;
  [[nodiscard]] Nanos fastest_period() const;
  [[nodiscard]] Nanos stale_after(const FeedState& feed) const;
  [[nodiscard]] std::optional<Nanos> next_time(const FeedState& feed, Nanos clock, bool may_expect) const;
  [[nodiscard]] Nanos leading_time(Nanos period, Nanos clock, bool may_expect) const;
  Decision decide_without_frames(Nanos period, Nanos clock);
  Decision emit(Nanos time, Nanos reach, Nanos period, Nanos clock);

  Settings settings_;
  std::vector<FeedState> feeds_;
  std::vector<Choice> choices_;
  std::optional<Nanos> last_time_;
  Nanos last_clock_ = 0;
};

}  // namespace camlane::pipeline
