// Putting a config's feeds together, from new parts and from those that are running.

#include "pipeline/topology/topology.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/config/changes.hpp"
#include "pipeline/run/rows.hpp"

namespace camlane::pipeline {
namespace {

void require_backend(const Config& config, const Device& device) {
  for (const StageConfig& stage : config.stages) {
    const bool can_run = device.is_cuda() ? stage.info.on_gpu : stage.info.on_cpu;
    if (!can_run)
      refuse("{}: it cannot run on the {} backend; set the config's backend", stage.where,
             device.info().backend);
  }
}

/// A config, and the context that refers to it.
struct ConfigInUse {
  ConfigInUse(Config given, RunResources& run, bool is_change)
      : config(std::move(given)),
        context{.config = config,
                .device = *run.device,
                .files = run.files,
                .start = run.options.start,
                .check_only = run.options.check_only,
                .meters = run.meters,
                .is_change = is_change} {}

  Config config;
  RunContext context;
};

FeedContext context_for(Config config, RunResources& run, const Topology* previous, bool is_reload) {
  run.identities.assign(config, previous != nullptr ? &previous->config() : nullptr);
  const auto owner = std::make_shared<const ConfigInUse>(std::move(config), run, previous != nullptr);
  return {.run = owner->context,
          .factory = run.factory,
          .streams = run.streams,
          .pools = run.pools,
          .meters = *run.meters,
          .changing = run.changing,
          .is_reload = is_reload,
          .owner = owner};
}

/// The input that an earlier config's join has for the same member, or null.
std::shared_ptr<Consumer> input_for(const JoinMember& member, const FeedInput& earlier) {
  const auto found = std::find(earlier.members.begin(), earlier.members.end(), member);
  return found != earlier.members.end() ? earlier.member_inputs[found - earlier.members.begin()] : nullptr;
}

/// Why an output has more feeds than its user may expect. Empty unless it takes both a join and others.
std::string note_on_passing_feeds(const std::vector<Point>& points, const Graph& graph) {
  std::vector<std::string> joins;
  std::vector<std::string> cameras;
  for (const Point point : points) {
    const FeedLayout* feed = &graph.feeds()[point.feed];
    while (feed->kind == FeedKind::branch) feed = &graph.feeds()[feed->joined[0].feed];
    (feed->kind == FeedKind::join ? joins : cameras).push_back(feed->name);
  }
  if (joins.empty() || cameras.empty()) return "";
  return fmt::format(
      ". Cameras that are left out of a join pass through it, so this output takes {} besides {}; "
      "\"cameras: [{}]\" on the output leaves them out",
      join(cameras), join(joins), joins[0]);
}

}  // namespace

Topology::Topology(Config config, RunResources& run, const Topology* previous, bool is_reload)
    : run_(run),
      previous_(previous),
      context_(context_for(std::move(config), run, previous, is_reload)),
      graph_(context_.run.config) {
  require_backend(context_.run.config, *run_.device);
  run_.device->bind_thread();
  run_.files->add_input(context_.run.config.file);
  add_cameras();
  for (const FeedLayout& layout : graph_.feeds()) {
    if (layout.kind == FeedKind::join) add_join(layout);
    if (layout.kind == FeedKind::branch) add_branch(layout);
  }
  for (int index = 0; index < std::ssize(context_.run.config.outputs); ++index) add_outputs(index);
}

const Feed* Topology::earlier_feed(const FeedLayout& layout) const {
  if (previous_ == nullptr) return nullptr;
  for (const auto& feed : previous_->feeds_) {
    if (feed->layout().key == layout.key) return feed.get();
  }
  return nullptr;
}

void Topology::add_feed(const FeedLayout& layout, FeedTraits traits, FeedInput input, bool keeps_input) {
  // Consumers are made for a feed that is live or one that is not, and take nothing after their end.
  const Feed* earlier = earlier_feed(layout);
  const bool continues = earlier != nullptr && earlier->is_live() == traits.live &&
                         (keeps_input || !earlier->lane().has_ended());
  feeds_.push_back(std::make_unique<Feed>(layout, run_.identities.of_feed(layout.key).id, std::move(traits),
                                          std::move(input), continues ? earlier : nullptr, context_));
}

std::shared_ptr<Camera> Topology::camera_for(const FeedLayout& layout) {
  const CameraConfig& entry = config().cameras[layout.index];
  const Feed* earlier = earlier_feed(layout);
  if (earlier != nullptr && is_same_camera(previous_->config().cameras[earlier->layout().index], entry)) {
    const std::shared_ptr<Camera>& running = earlier->input().camera;
    if (!context_.is_reload || !running->is_live() || !running->has_broken_down()) return running;
    remarks_.push_back(fmt::format("started {} again", layout.title));
  }
  std::unique_ptr<Source> source = run_.factory.make_source(entry, context_.run);
  if (run_.options.replay && source->is_live())
    refuse("it is live, so replay needs a file for it: add {}=FILE", entry.name);
  if (previous_ != nullptr && source->is_recorded() && !source->is_live())
    refuse("it is not live, so its times do not fit a recording that has begun; this needs a restart");
  FeedIdentity& identity = run_.identities.of_feed(layout.key);
  return std::make_shared<Camera>(FeedLabel{identity.id, layout.name}, std::move(source),
                                  identity.next_number, context_);
}

void Topology::add_cameras() {
  std::vector<std::shared_ptr<Camera>> cameras;
  std::vector<std::string> refusals;
  for (std::size_t index = 0; index < config().cameras.size(); ++index) {
    try {
      cameras.push_back(camera_for(graph_.feeds()[index]));
    } catch (const std::exception& error) {
      refusals.push_back(config().cameras[index].where + ": " + error.what());
    }
  }
  if (!refusals.empty()) throw Refusal(join(refusals, "\n"));
  for (const std::shared_ptr<Camera>& camera : cameras) {
    const FeedLayout& layout = graph_.feeds()[feeds_.size()];
    const FeedTraits traits = {.live = camera->is_live(),
                               .has_outages = camera->has_outages(),
                               .origins = {run_.identities.of_feed(layout.key).id}};
    add_feed(layout, traits, {.camera = camera}, camera->thread().was_started());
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
      input.members.push_back({member.id(), 0, its.live, its.has_outages, its.origins, its.lookahead});
    }
    nodes.back().push_back(point.node);
    ++input.members.back().nodes;
    traits.live |= its.live;
    traits.has_outages |= its.has_outages;
    traits.origins.insert(its.origins.begin(), its.origins.end());
    traits.lookahead = std::max(traits.lookahead, its.lookahead);
  }

  const int stage = layout.nodes[0].stage;
  StageMeter& meter = meter_of_stage(stage, context_);
  const auto sync = config().section<SyncParams>();
  const Feed* earlier = earlier_feed(layout);
  bool keeps_join = earlier != nullptr && earlier->input().join->suits(input.members, sync, meter);
  if (keeps_join && earlier->lane().has_ended()) {
    keeps_join = input.members == earlier->input().members &&
                 std::all_of(members.begin(), members.end(), std::mem_fn(&Feed::continues));
  }
  input.join = keeps_join ? earlier->input().join
                          : std::make_shared<Join>(input.members, sync, config().stages[stage].info,
                                                   most_in_flight(layout.kind, traits.live, run_.streams),
                                                   run_.identities.of_feed(layout.key).next_number, meter,
                                                   *run_.meters);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const bool may_keep = keeps_join && members[i]->continues();
    const std::shared_ptr<Consumer> kept = may_keep ? input_for(input.members[i], earlier->input()) : nullptr;
    input.member_inputs.push_back(kept ? kept : input.join->make_input(input.members[i]));
  }
  add_feed(layout, traits, input, keeps_join);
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
  if (earlier && all_continue && earlier->members() == members &&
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

void Topology::add_outputs(int index) {
  const OutputConfig& output = config().outputs[index];
  const std::vector<Point> points = graph_.points_of(output);
  // It has a row even if no feed reaches it.
  run_.meters->step({StepKind::output, output.id}, output.name, "output", rank_of_output(index));
  on_behalf_of(output.where, [&] {
    try {
      for (const Point point : points) feeds_[point.feed]->add_output(index, point.node);
    } catch (const WrittenTwice& clash) {
      refuse("{}{}", clash.what(), note_on_passing_feeds(points, graph_));
    }
  });
}

}  // namespace camlane::pipeline
