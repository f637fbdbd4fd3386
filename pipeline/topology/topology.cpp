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

/// Why an output has more feeds than its user may expect. Empty unless it takes both a join and others.
std::string note_on_passing_feeds(const std::vector<Point>& points, const Graph& graph) {
  std::vector<std::string> joins;
  std::vector<std::string> cameras;
  for (const Point point : points) {
    const FeedLayout* feed = &graph.feeds()[point.feed];
    while (feed->kind == FeedKind::branch) feed = &graph.feeds()[feed->joined[0].feed];
    if (feed->kind == FeedKind::join) {
      joins.push_back(feed->name);
    } else {
      cameras.push_back(feed->name);
    }
  }
  if (joins.empty() || cameras.empty()) return "";
  return fmt::format(
      ". Cameras that are left out of a join pass through it, so this output takes {} besides {}; "
      "\"cameras: [{}]\" on the output leaves them out",
      join(cameras), join(joins), joins[0]);
}

}  // namespace

Topology::Topology(Config config, RunResources& run, Change change)
    : run_(run),
      previous_(change.previous),
      renewed_(std::move(change.renewed)),
      context_(context_for(std::move(config), run, previous_, change.is_reload)),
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
  return std::make_shared<Camera>(FeedLabel{identity.id, layout.name}, std::move(source), identity, context_);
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

/// Whether the running config has that very output, and it has closed with its feed.
bool Topology::was_down(const OutputConfig& output, const Feed& feed) const {
  const Feed* earlier = earlier_feed(feed.layout());
  if (earlier == nullptr) return false;
  const auto is_unchanged = [&](const OutputConfig& other) {
    return other.id == output.id && is_same_output(other, output);
  };
  const auto is_it = [&](const Feed::PlacedOutput& placed) { return placed.config->id == output.id; };
  return std::ranges::any_of(previous_->config().outputs, is_unchanged) &&
         (earlier->lane().has_ended() || std::ranges::none_of(earlier->outputs(), is_it));
}

void Topology::add_outputs(int index) {
  const OutputConfig& output = config().outputs[index];
  const std::vector<Point> points = graph_.points_of(output);
  // It has a row even if no feed reaches it.
  meter_of_output(index, context_);
  for (const Point point : points) {
    Feed& feed = *feeds_[point.feed];
    on_behalf_of(output.where, [&] {
      try {
        feed.add_output(index, point.node);
      } catch (const WrittenTwice& clash) {
        refuse("{}{}", clash.what(), note_on_passing_feeds(points, graph_));
      } catch (const WouldReplace& refusal) {
        if (!was_down(output, feed)) throw;
        remarks_.push_back(fmt::format("output \"{}\" of \"{}\" stays closed: {}", output.name,
                                       feed.layout().name, refusal.what()));
      }
    });
  }
}

}  // namespace camlane::pipeline
