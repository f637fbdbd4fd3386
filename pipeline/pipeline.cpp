// Putting a pipeline together. Running it is in pipeline_run.cpp.

#include "pipeline/pipeline.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/parallel.hpp"
#include "pipeline/run/camera.hpp"
#include "pipeline/run/join.hpp"
#include "pipeline/run/lane.hpp"
#include "pipeline/run/output.hpp"

namespace camlane::pipeline {
namespace {

/// Starts any refusal with the config entry that it is about.
template <class Entry, class Action>
auto on_behalf_of(const Entry& entry, const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    refuse("{}: {}", entry.where, error.what());
  }
}

/// A join's inputs, grouped by the feed that they come from.
std::vector<std::pair<int, std::vector<int>>> members_of(const Feed& feed) {
  std::vector<std::pair<int, std::vector<int>>> members;
  for (const Point point : feed.joined) {
    if (members.empty() || members.back().first != point.feed)
      members.emplace_back(point.feed, std::vector<int>());
    members.back().second.push_back(point.node);
  }
  return members;
}

}  // namespace

Pipeline::Pipeline(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options)
    : config_(std::move(config)),
      device_(std::move(device)),
      factory_(factory),
      options_(std::move(options)),
      graph_(config_),
      files_(options_.overwrite, options_.discard),
      meters_(options_.launched, options_.on_span),
      context_{config_,
               *device_,
               files_,
               options_.start,
               options_.check_only,
               [this](const std::string& part, const std::string& message) {
                 meters_.report_failing(part, message);
               }},
      streams_(std::make_unique<Streams>(*device_, config_.streams == StreamMode::serial)) {
  device_->bind_thread();
  files_.add_input(config_.file);
  add_cameras();
  add_lanes();
  add_outputs();
}

Pipeline::~Pipeline() {
  request_stop();
  if (supervisor_.joinable()) supervisor_.join();
}

bool Pipeline::is_live(int feed) const { return lanes_[feed]->is_live(); }

void Pipeline::add_cameras() {
  std::vector<std::string> refusals;
  for (const CameraConfig& camera : config_.cameras) {
    try {
      std::unique_ptr<Source> source = factory_.make_source(camera, context_);
      if (options_.replay && source->is_live())
        refuse("it is live, so replay needs a file for it: add {}=FILE", camera.name);
      cameras_.push_back(std::make_unique<Camera>(camera.name, static_cast<int>(cameras_.size()),
                                                  std::move(source), *device_, meters_));
    } catch (const std::exception& error) {
      refusals.push_back(camera.where + ": " + error.what());
    }
  }
  if (!refusals.empty()) throw Refusal(join(refusals, "\n"));
}

void Pipeline::add_lanes() {
  const Transfers transfers = config_.transfers;
  const bool mapped =
      device_->info().has_own_memory &&
      (transfers == Transfers::mapped || (transfers == Transfers::automatic && device_->info().integrated));
  std::vector<bool> has_outages;
  for (const Feed& feed : graph_.feeds()) {
    const std::size_t index = lanes_.size();
    bool live = !feed.is_join() && cameras_[index]->source().is_live();
    bool outages = !feed.is_join() && cameras_[index]->source().has_outages();
    std::vector<JoinMember> members;
    for (const auto& [source, nodes] : members_of(feed)) {
      members.push_back({nodes, is_live(source), has_outages[source]});
      live |= members.back().live;
      outages |= members.back().has_outages;
    }
    has_outages.push_back(outages);
    PlanRequest request = {.feed = feed.name,
                           .inputs = std::vector<Plan::Value>(std::max<std::size_t>(1, feed.joined.size())),
                           .is_join = feed.is_join(),
                           .host_memory = device_->host_memory(),
                           .kernel_memory = device_->kernel_memory(),
                           .mapped = mapped,
                           .in_flight = in_flight(live, feed.is_join())};
    for (const Feed::StageNode& node : feed.nodes) {
      const StageConfig& stage = config_.stages[node.stage];
      const StageSetup setup = {stage.params_for(feed.name), stage.name, feed.name,
                                stage.info.joins ? feed.joined_names : std::vector<JoinedInput>(), files_};
      request.nodes.push_back(
          {&stage, on_behalf_of(stage, [&] { return stage.info.make(setup); }), node.input});
    }
    joins_.emplace_back();
    join_taps_.emplace_back();
    if (feed.is_join()) add_join(feed, members, request.in_flight);
    LaneInput& lane_input = feed.is_join() ? static_cast<LaneInput&>(*joins_.back()) : *cameras_[index];
    lanes_.push_back(std::make_unique<Lane>(std::move(request), live, lane_input,
                                            LaneContext{config_, *device_, factory_, *streams_, meters_}));
  }
}

void Pipeline::add_join(const Feed& feed, const std::vector<JoinMember>& members, int frames_in_flight) {
  const int position = feed.nodes[0].stage;
  const StageConfig& stage = config_.stages[position];
  StageMeter& meter = meters_.stage(stage.name, stage.info.type, rank_of_stage(position));
  joins_.back() = std::make_unique<Join>(members, config_.section<SyncParams>(), stage.info, frames_in_flight,
                                         meter, meters_);
  int member = 0;
  for (const auto& [source, nodes] : members_of(feed)) {
    const int first_tap = lanes_[source]->attach(joins_.back()->input(member++), &meter);
    for (int i = 0; i < std::ssize(nodes); ++i) join_taps_.back().push_back(first_tap + i);
  }
}

int Pipeline::in_flight(bool live, bool is_join) const {
  if (streams_->is_serial()) return 1;
  // Each frame under way adds to a live camera's latency under overload.
  if (live) return 2;
  // A join is one feed that has to fill the streams alone.
  return is_join ? kMaxInFlight : 3;
}

void Pipeline::add_outputs() {
  for (const OutputConfig& output : config_.outputs) {
    StageMeter& meter = meters_.add_output(output.name, output.uri);
    for (const Point point : graph_.points_of(output)) {
      const std::string& feed = graph_.feeds()[point.feed].name;
      std::unique_ptr<Sink> sink = on_behalf_of(
          output, [&] { return factory_.make_sink(output, feed, is_live(point.feed), context_); });
      outputs_.push_back({&output, point.feed,
                          std::make_unique<Output>(std::move(sink), feed, point.feed, point.node,
                                                   is_live(point.feed), meter, meters_)});
    }
  }
}

void Pipeline::attach(int feed, Consumer& consumer) { lanes_[feed]->attach(consumer); }

void Pipeline::plan() {
  const std::vector<std::string> refusals = in_parallel(cameras_.size(), [&](std::size_t i) {
    on_behalf_of(config_.cameras[i], [&] { cameras_[i]->probe(); });
  });
  if (!refusals.empty()) throw Refusal(join(refusals, "\n"));
  for (const PlacedOutput& placed : outputs_) {
    if (!options_.check_only) on_behalf_of(*placed.config, [&] { placed.output->sink().open(); });
    lanes_[placed.feed]->attach(*placed.output, &placed.output->meter());
  }
  plan_lanes();
  check_memory();
}

void Pipeline::plan_lanes() {
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Feed& feed = graph_.feeds()[index];
    std::vector<Plan::Value> inputs;
    if (!feed.is_join()) {
      const SourceInfo& info = cameras_[index]->info();
      const int buffers = info.uses_pool || !info.format_is_certain
                              ? Camera::buffers_for(in_flight(lanes_[index]->is_live()))
                              : info.own_buffers;
      if (info.format_is_certain || options_.check_only)
        inputs.push_back({info.format, info.on_device ? Memory::device : device_->host_memory(), buffers});
    }
    for (std::size_t i = 0; i < feed.joined.size(); ++i) {
      const std::optional<Plan>& source = lanes_[feed.joined[i].feed]->planned();
      Plan::Value& input = inputs.emplace_back();
      if (source)
        input = {source->values[source->taps[join_taps_[index][i]]].format,
                 source->values[source->taps[join_taps_[index][i]]].memory};
    }
    if (std::any_of(inputs.begin(), inputs.end(),
                    [](const Plan::Value& input) { return input.format.has_value(); }))
      lanes_[index]->plan_ahead(inputs);
  }
}

std::size_t Pipeline::bytes_in(Memory memory) const {
  std::size_t bytes = 0;
  for (const auto& lane : lanes_) bytes += lane->bytes_in(memory);
  return bytes;
}

void Pipeline::check_memory() const {
  const std::size_t needed =
      bytes_in(device_->kernel_memory()) + (device_->info().integrated ? bytes_in(Memory::pinned) : 0);
  const std::size_t free = device_->free_bytes();
  if (needed <= free) return;
  refuse(
      "{}: this config needs {} of {}memory, and {} has {} free; use fewer cameras, smaller pictures or "
      "fewer stages",
      config_.file.string(), format_bytes(static_cast<double>(needed)),
      device_->info().has_own_memory ? "GPU " : "", device_->info().name,
      format_bytes(static_cast<double>(free)));
}

}  // namespace camlane::pipeline
