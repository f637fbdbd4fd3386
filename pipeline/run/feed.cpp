#include "pipeline/run/feed.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/config/changes.hpp"
#include "pipeline/files/file_claims.hpp"
#include "pipeline/run/rows.hpp"

namespace camlane::pipeline {
namespace {

LaneInput& lane_input_of(const FeedInput& input) {
  if (input.camera) return *input.camera;
  return input.join ? *input.join : input.detection->branch(input.branch);
}

}  // namespace

int most_in_flight(FeedKind kind, bool live, const Streams& streams) {
  if (streams.is_serial()) return 1;
  // Each frame in flight adds to a live camera's latency under overload.
  if (live) return 2;
  // A join is one feed that has to fill the streams alone.
  return kind == FeedKind::join ? kMaxInFlight : 3;
}

Feed::Feed(const FeedLayout& layout, FeedId id, FeedTraits traits, FeedInput input, const Feed* previous,
           const FeedContext& context)
    : layout_(layout),
      id_(id),
      traits_(std::move(traits)),
      context_(context),
      previous_(previous),
      deadline_(previous != nullptr ? previous->deadline_ : StopDeadline()),
      input_(std::move(input)),
      own_lane_(std::make_shared<Lane>(
          Lane::Setup{.layout = layout,
                      .feed = {id, layout.name},
                      .live = is_live(),
                      .most_in_flight = most_in_flight(layout.kind, is_live(), context.streams),
                      .input = lane_input_of(input_),
                      .deadline = deadline_,
                      .previous = previous != nullptr ? previous->lane_.get() : nullptr},
          context)),
      lane_(own_lane_) {}

void Feed::read_from(Feed& member, Consumer& consumer, const std::vector<int>& nodes, StageMeter& row) {
  const int first_tap = member.own_lane_->attach(consumer, nodes, &row);
  for (int i = 0; i < std::ssize(nodes); ++i) joined_taps_.push_back({&member, &consumer, first_tap + i});
}

void Feed::add_output(int index, int node) {
  const OutputConfig& config = context_.run.config.outputs[index];
  FileClaims& files = *context_.run.files;
  const std::string claimant = fmt::format("output {} of {}", config.id, layout_.key);
  for (const PlacedOutput& earlier : continues() ? previous_->outputs_ : std::vector<PlacedOutput>()) {
    if (earlier.config->id != config.id || !is_same_output(*earlier.config, config)) continue;
    files.keep(claimant);
    outputs_.push_back({&config, node, earlier.output});
    return;
  }
  const FileClaims::PartScope scope(files, claimant);
  StageMeter& meter = meter_of_output(index, context_);
  outputs_.push_back({&config, node,
                      std::make_shared<Output>(
                          context_.factory.make_sink(config, layout_.name, is_live(), context_.run),
                          config.fps, FeedLabel{id_, layout_.name}, is_live(), meter, context_.meters)});
}

void Feed::add_guest(const std::string& name, int node,
                     const std::function<std::shared_ptr<Consumer>()>& make) {
  std::shared_ptr<Consumer> consumer = continues() ? previous_->guest(name) : nullptr;
  if (!consumer) consumer = make();
  own_lane_->attach(*consumer, {node});
  guests_[name] = std::move(consumer);
}

std::shared_ptr<Consumer> Feed::guest(const std::string& name) const {
  return guests_.contains(name) ? guests_.at(name) : nullptr;
}

void Feed::probe() {
  if (has_new_camera())
    on_behalf_of(context_.run.config.cameras[layout_.index].where, [&] { input_.camera->probe(); });
}

void Feed::open_outputs() {
  for (const auto& [config, node, output] : outputs_) {
    Output& opened = *output;
    if (!context_.run.check_only) on_behalf_of(config->where, [&] { opened.open(); });
    own_lane_->attach(opened, {node}, &opened.meter());
  }
}

std::vector<Plan::Value> Feed::known_inputs(bool as_declared) const {
  std::vector<Plan::Value> inputs;
  if (!input_.camera) {
    for (const JoinedTap& joined : joined_taps_)
      inputs.push_back(joined.member->lane_->known_result(joined.tap));
    return inputs;
  }
  if (!has_new_camera()) inputs = previous_->lane_->known_inputs();
  const SourceInfo& info = input_.camera->info();
  if (!inputs.empty() || (!info.format_is_certain && !as_declared)) return inputs;
  const bool has_pool = info.uses_pool || !info.format_is_certain;
  const int in_flight = most_in_flight(layout_.kind, is_live(), context_.streams);
  return {{.format = info.format,
           .memory = info.on_device ? Memory::device : context_.run.device.host_memory(),
           .buffers = has_pool ? Camera::buffers_for(in_flight) : info.own_buffers}};
}

void Feed::plan(bool as_declared) {
  const std::vector<Plan::Value> inputs = known_inputs(as_declared);
  if (continues()) {
    // The lane before may have just seen its old members end.
    const bool has_same_members = input_.member_inputs == previous_->input_.member_inputs;
    lane_ = has_same_members && own_lane_->repeats_previous(inputs) ? previous_->lane_ : own_lane_;
  }
  if (has_new_lane()) lane_->plan_ahead(inputs);
}

std::vector<Plan::Value> Feed::results_for(const Consumer* consumer) const {
  std::vector<Plan::Value> results;
  for (const JoinedTap& joined : joined_taps_) {
    if (joined.consumer == consumer) results.push_back(joined.member->lane_->known_result(joined.tap));
  }
  return results;
}

bool Feed::would_mix_formats() const {
  const auto agree = [](const Plan::Value& one, const Plan::Value& other) {
    return !one.format || !other.format || one.format == other.format;
  };
  return continues() && std::any_of(joined_taps_.begin(), joined_taps_.end(), [&](const JoinedTap& joined) {
           const std::vector<Plan::Value> before = previous_->results_for(joined.consumer);
           return !before.empty() && !std::ranges::equal(before, results_for(joined.consumer), agree);
         });
}

void Feed::allocate() {
  if (has_new_lane()) lane_->allocate();
}

void Feed::start_lane(const Launch& launch) {
  if (has_new_lane()) lane_->start(launch);
}

void Feed::take_over() {
  if (continues() && has_new_lane()) previous_->lane_->hand_over_to(*lane_);
  if (input_.join) input_.join->set_members(input_.member_inputs);
  previous_ = nullptr;
  own_lane_.reset();
}

std::vector<const PartThread*> Feed::threads() const {
  std::vector<const PartThread*> threads = {&lane_->thread()};
  if (input_.camera) threads.push_back(&input_.camera->thread());
  for (const PlacedOutput& placed : outputs_) threads.push_back(&placed.output->thread());
  return threads;
}

void Feed::request_stop() const {
  if (input_.camera) input_.camera->request_stop();
  if (input_.join) input_.join->start_stop_deadline();
  if (input_.detection) input_.detection->start_stop_deadline();
  deadline_.start();
  for (const PlacedOutput& placed : outputs_) placed.output->start_stop_deadline();
}

void Feed::wait() const {
  for (const PartThread* thread : threads()) thread->wait();
}

}  // namespace camlane::pipeline
