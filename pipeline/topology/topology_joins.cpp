// The feeds that read other feeds: joins, and the branches of detectors.

#include "pipeline/base/errors.hpp"
#include "pipeline/config/changes.hpp"
#include "pipeline/run/rows.hpp"
#include "pipeline/topology/topology.hpp"

namespace camlane::pipeline {
namespace {

/// The input that an earlier config's join has for the same member, or null.
std::shared_ptr<Consumer> input_for(const JoinMember& member, const FeedInput& earlier) {
  const auto found = std::find(earlier.members.begin(), earlier.members.end(), member);
  return found != earlier.members.end() ? earlier.member_inputs[found - earlier.members.begin()] : nullptr;
}

}  // namespace

bool Topology::keeps_join(const FeedLayout& layout, const std::vector<JoinMember>& members, bool live) const {
  const Feed* earlier = earlier_feed(layout);
  const int stage = layout.nodes[0].stage;
  if (earlier == nullptr || renewed_.contains(config().stages[stage].id)) return false;
  const Join& join = *earlier->input().join;
  if (!join.suits(members, config().section<SyncParams>(), meter_of_stage(stage, context_))) return false;
  // It would have the cameras that a reload starts again given up at once.
  if (context_.is_reload && live && join.is_unwanted()) return false;
  const auto continues = [&](Point point) { return feeds_[point.feed]->continues(); };
  return !earlier->lane().has_ended() || (members == earlier->input().members &&
                                          std::all_of(layout.joined.begin(), layout.joined.end(), continues));
}

/// A join of files waits for each member, and drops nothing. Files that are being read are at different
/// frames, some of which are in the old join's queues, so a new input from one would lose frames, or wait for
/// ever.
void Topology::require_files_in_step(const FeedLayout& layout, const FeedInput& input) const {
  const Feed* earlier = earlier_feed(layout);
  if (earlier == nullptr && input.members.size() == 1) return;
  const auto is_being_read = [&](const Origins& cameras) {
    return std::any_of(feeds_.begin(), feeds_.end(), [&](const auto& feed) {
      return feed->input().camera && cameras.contains(feed->id()) && feed->continues();
    });
  };
  for (std::size_t i = 0; i < input.members.size(); ++i) {
    const bool is_kept =
        earlier != nullptr && input_for(input.members[i], earlier->input()) == input.member_inputs[i];
    if (is_kept || !is_being_read(input.members[i].origins)) continue;
    refuse(
        "{}: it joins files that are being read, so a change to what it reads of them, to their size there, "
        "or to \"sync\" needs a restart",
        config().stages[layout.nodes[0].stage].where);
  }
}

void Topology::add_join(const FeedLayout& layout) {
  FeedTraits traits;
  FeedInput input;
  std::vector<Feed*> members;
  std::vector<std::vector<int>> nodes;
  for (const Point point : layout.joined) {
    Feed& member = *feeds_[point.feed];
    const FeedTraits& its = member.traits();
    if (members.empty() || members.back() != &member) {
      members.push_back(&member);
      nodes.emplace_back();
      input.members.push_back({.feed = member.id(),
                               .live = its.live,
                               .has_outages = its.has_outages,
                               .origins = its.origins,
                               .lookahead = its.lookahead});
    }
    nodes.back().push_back(point.node);
    ++input.members.back().nodes;
    traits.live |= its.live;
    traits.has_outages |= its.has_outages;
    traits.origins.insert(its.origins.begin(), its.origins.end());
    traits.lookahead = std::max(traits.lookahead, its.lookahead);
  }
  // A live join does not use it, so a detector that takes more cameras costs the others' tiles nothing.
  for (JoinMember& member : input.members) member.lookahead = traits.live ? 0 : member.lookahead;

  const int stage = layout.nodes[0].stage;
  StageMeter& meter = meter_of_stage(stage, context_);
  const Feed* earlier = earlier_feed(layout);
  const bool is_kept = keeps_join(layout, input.members, traits.live);
  input.join = is_kept ? earlier->input().join
                       : std::make_shared<Join>(
                             input.members, config().section<SyncParams>(), config().stages[stage].info,
                             most_in_flight(layout.kind, traits.live, run_.streams),
                             run_.identities.of_feed(layout.key).next_number, meter, *run_.meters);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const bool may_keep = is_kept && members[i]->continues();
    const std::shared_ptr<Consumer> kept = may_keep ? input_for(input.members[i], earlier->input()) : nullptr;
    input.member_inputs.push_back(kept ? kept : input.join->make_input(input.members[i]));
  }
  if (previous_ != nullptr && !traits.live) require_files_in_step(layout, input);
  add_feed(layout, traits, input, is_kept);
  for (std::size_t i = 0; i < members.size(); ++i)
    feeds_.back()->read_from(*members[i], *input.member_inputs[i], nodes[i], meter);
}

std::shared_ptr<Detection> Topology::detection_for(int stage) {
  const StageConfig& entry = config().stages[stage];
  const auto find = [&](const std::vector<std::shared_ptr<Detection>>& detections) {
    const auto found = std::find_if(detections.begin(), detections.end(), [&](const auto& detection) {
      return detection->config().id == entry.id;
    });
    return found != detections.end() ? *found : nullptr;
  };
  if (std::shared_ptr<Detection> made = find(detections_)) return made;

  std::vector<DetectionMember> members;
  bool all_continue = true;
  for (const FeedLayout& branch : graph_.feeds()) {
    if (branch.detected_by != stage) continue;
    const Feed& member = *feeds_[branch.joined[0].feed];
    members.push_back({.feed = {member.id(), branch.name},
                       .live = member.is_live(),
                       .origins = member.traits().origins,
                       .in_flight = most_in_flight(branch.kind, member.is_live(), run_.streams)});
    all_continue &= member.continues();
  }
  const std::shared_ptr<Detection> earlier = previous_ != nullptr ? find(previous_->detections_) : nullptr;
  if (earlier && !renewed_.contains(entry.id) && all_continue && earlier->members() == members &&
      is_same_stage(earlier->config(), entry, "")) {
    if (!context_.is_reload || !earlier->has_failed()) return detections_.emplace_back(earlier);
    remarks_.push_back(fmt::format("started stage \"{}\" again", entry.name));
  }
  return detections_.emplace_back(
      std::make_shared<Detection>(stage, std::move(members), context_, earlier.get()));
}

void Topology::add_branch(const FeedLayout& layout) {
  const std::shared_ptr<Detection> detection = detection_for(layout.detected_by.value());
  const auto is_sibling = [&](const FeedLayout& feed) { return feed.detected_by == layout.detected_by; };
  const auto branch = static_cast<int>(
      std::count_if(graph_.feeds().begin(), graph_.feeds().begin() + layout.index, is_sibling));
  Feed& member = *feeds_[layout.joined[0].feed];
  FeedTraits traits = member.traits();
  traits.lookahead += detection->lookahead();
  add_feed(layout, traits, {.detection = detection, .branch = branch}, detection->thread().was_started());
  feeds_.back()->read_from(member, detection->input(branch), {layout.joined[0].node}, detection->first_row());
}

std::set<int> Topology::stages_to_renew() const {
  std::set<int> stages;
  for (const auto& feed : feeds_) {
    if (!feed->would_mix_formats()) continue;
    const FeedLayout& layout = feed->layout();
    stages.insert(config().stages[layout.detected_by ? *layout.detected_by : layout.nodes[0].stage].id);
  }
  return stages;
}

}  // namespace camlane::pipeline
