// A lane's stages, plan and pools.

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/files/file_claims.hpp"
#include "pipeline/plan/step_names.hpp"
#include "pipeline/run/lane.hpp"
#include "pipeline/run/rows.hpp"

namespace camlane::pipeline {
namespace {

/// Whether it says that memory, or a thread for a stream, cannot be had just now.
bool is_shortage(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         (system != nullptr && system->code() == std::errc::resource_unavailable_try_again);
}

/// With no stages yet.
PlanRequest request_for(const FeedLayout& layout, int most_in_flight, const RunContext& run) {
  const DeviceInfo& device = run.device.info();
  const Transfers transfers = run.config.transfers;
  const bool wants_mapped =
      transfers == Transfers::mapped || (transfers != Transfers::copy && device.integrated);
  PlanRequest request = {.feed = layout.name,
                         .host_memory = run.device.host_memory(),
                         .kernel_memory = run.device.kernel_memory(),
                         .mapped = device.has_own_memory && wants_mapped,
                         .in_flight = most_in_flight};
  for (const FeedLayout::StageNode& node : layout.nodes) {
    const StageConfig& stage = run.config.stages[node.stage];
    request.nodes.push_back(
        {.id = {StepKind::stage, stage.id}, .config = &stage, .stage = nullptr, .input = node.input});
  }
  return request;
}

}  // namespace

Lane::Lane(Setup setup, const FeedContext& context)
    : layout_(std::move(setup.layout)),
      feed_(std::move(setup.feed)),
      live_(setup.live),
      input_(setup.input),
      context_(context),
      deadline_(setup.deadline),
      planning_(setup.previous != nullptr ? setup.previous->planning_
                                          : std::make_shared<std::recursive_mutex>()),
      request_(request_for(layout_, setup.most_in_flight, context.run)),
      instances_(request_.nodes.size()),
      input_formats_(layout_.kind == FeedKind::join ? layout_.joined.size() : 1),
      previous_(setup.previous),
      follows_the_end_(previous_ != nullptr && previous_->has_ended_),
      has_ended_(follows_the_end_),
      next_(input_formats_.size()),
      wanted_(setup.most_in_flight),
      in_flight_(setup.most_in_flight) {
  for (int node = 0; node < std::ssize(request_.nodes); ++node) {
    if (!inherit_stage(node)) make_stage_of(node);
  }
}

std::string Lane::claimant_of(int node) const {
  return fmt::format("stage {} of {}", request_.nodes[node].id.number, layout_.key);
}

std::vector<const StageConfig*> Lane::upstream_of(int node) const {
  std::vector<const StageConfig*> stages;
  for (const int index : layout_.nodes[node].upstream) stages.push_back(&context_.run.config.stages[index]);
  return stages;
}

void Lane::make_stage_of(int node) {
  const StageConfig& stage = *request_.nodes[node].config;
  const StageSetup setup = {.params = stage.params_for(layout_.name),
                            .name = stage.name,
                            .feed = layout_.name,
                            .joined = stage.info.joins ? layout_.joined_names : std::vector<JoinedInput>(),
                            .files = context_.run.files,
                            .live = live_,
                            .deadline = deadline_,
                            .upstream = upstream_of(node)};
  const FileClaims::PartScope scope(*context_.run.files, claimant_of(node));
  request_.nodes[node].stage = on_behalf_of(stage.where, [&] { return stage.info.make(setup); });
  instances_[node].prepared_for = std::make_shared<Formats>();
  instances_[node].is_inherited = false;
}

int Lane::node_of(const Plan::Step& step) const {
  const auto has_id = [&](const PlanRequest::StageNode& node) { return node.id == step.id; };
  return static_cast<int>(std::find_if(request_.nodes.begin(), request_.nodes.end(), has_id) -
                          request_.nodes.begin());
}

std::string Lane::row_name_of(const Plan& plan, int value) const {
  if (plan.values[value].is_input())
    return layout_.detected_by ? context_.run.config.stages[*layout_.detected_by].name : kDecode;
  return name_of(plan.steps[plan.values[value].step].id, context_.run.config);
}

int Lane::attach(Consumer& consumer, const std::vector<int>& nodes, StageMeter* row) {
  const bool is_inherited = previous_ != nullptr && previous_->find(&consumer) != nullptr;
  consumers_.push_back({&consumer, row, nodes, static_cast<int>(request_.taps.size()), is_inherited});
  for (const int node : nodes) request_.taps.push_back({{node, consumer.requirements()}});
  results_.resize(request_.taps.size());
  for (std::vector<Need>& wanted : wanted_) wanted.resize(request_.taps.size());
  return consumers_.back().first_tap;
}

void Lane::plan_ahead(std::vector<Plan::Value> inputs) {
  const std::lock_guard lock(*planning_);
  planned_.reset();
  known_inputs_.clear();
  known_results_.clear();
  std::fill(input_formats_.begin(), input_formats_.end(), Plan::Value());
  for (std::atomic<std::size_t>& bytes : bytes_) bytes = 0;
  for (PlanRequest::SizedTap& sized : request_.taps) sized.size.reset();
  inherit_output_sizes();
  const auto has_format = [](const Plan::Value& input) { return input.format.has_value(); };
  if (std::none_of(inputs.begin(), inputs.end(), has_format)) return;
  input_formats_ = std::move(inputs);
  plan();
}

void Lane::plan() {
  const std::lock_guard lock(*planning_);
  known_inputs_ = input_formats_;
  known_results_.clear();
  PlanRequest request = request_;
  request.inputs = input_formats_;
  if (previous_ != nullptr) request.stage_for = std::bind_front(&Lane::stage_fit_for, this);
  planned_ = make_plan(request, context_.factory);
  for (std::size_t tap = 0; tap < request_.taps.size(); ++tap) {
    const Plan::Value& result = planned_->values[planned_->taps[tap]];
    known_results_.push_back({.format = result.format, .memory = result.memory});
    if (request_.taps[tap].tap.requirements.keeps_size) request_.taps[tap].size = result.format->image.size();
  }
  for (const Memory memory : {Memory::host, Memory::pinned, Memory::device})
    bytes_[static_cast<std::size_t>(memory)] = planned_->bytes_in(memory);
}

std::vector<Plan::Value> Lane::known_inputs() const {
  const std::lock_guard lock(*planning_);
  return known_inputs_;
}

Plan::Value Lane::known_result(int tap) const {
  const std::lock_guard lock(*planning_);
  return known_results_.empty() ? Plan::Value() : known_results_[tap];
}

std::vector<std::string> Lane::notes() const {
  std::vector<std::string> lines;
  for (const PlanRequest::StageNode& node : request_.nodes) {
    for (const std::string& note : node.stage->notes()) lines.push_back(node.config->name + ": " + note);
  }
  return lines;
}

void Lane::allocate() {
  if (!planned_) return;
  const std::lock_guard lock(*planning_);
  const Config& config = context_.run.config;
  Plan plan = std::move(*planned_);
  planned_.reset();
  links_.clear();
  std::vector<Schedule::Row> rows;
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const Plan::Step& step = plan.steps[index];
    SharedStream& stream = context_.streams.of(step.id);
    const std::string type = step.is_on_demand() ? std::string(name_of(step.id.kind)) : step.type;
    StageMeter& meter = context_.meters.step(step.id, name_of(step.id, config), type,
                                             rank_of_step(plan, index, layout_.detected_by, config));
    meter.set_stream(stream.number);
    // The members of a join tell its row what feeds it.
    const bool is_the_join = layout_.kind == FeedKind::join && index == 0;
    if (!is_the_join) links_.emplace_back(&meter, row_name_of(plan, step.inputs[0]));
    rows.push_back({&stream, &meter, plan.bytes_moved_by(step)});
    prepare_stage(plan, step);
  }
  for (const Attached& attached : consumers_) {
    for (int tap = 0; attached.row != nullptr && tap < attached.taps(); ++tap)
      links_.emplace_back(attached.row, row_name_of(plan, plan.taps[attached.first_tap + tap]));
  }
  SharedPools* shared = live_ && layout_.kind == FeedKind::camera ? &context_.pools : nullptr;
  schedule_ = std::make_unique<Schedule>(std::move(plan), std::move(rows), context_.run.device, feed_,
                                         request_.in_flight, shared);
}

void Lane::prepare_stage(const Plan& plan, const Plan::Step& step) {
  const Formats formats = plan.formats_of(step.inputs);
  if (!step.is_configured()) {
    if (step.stage) step.stage->prepare(formats, context_.run.device);
    return;
  }
  const Instance& instance = instances_[node_of(step)];
  // The lane before may be running it.
  if (instance.is_inherited && previous_ != nullptr) return;
  instance.prepared_for->clear();
  step.stage->prepare(formats, context_.run.device);
  *instance.prepared_for = formats;
}

void Lane::link_rows() const {
  const std::lock_guard lock(*planning_);
  for (const auto& [meter, source] : links_) meter->add_source(source);
}

/// With no lock, since the next lane holds that while it prepares. Once planned, a lane keeps its stages.
void Lane::retune(const Config& config) const {
  for (const PlanRequest::StageNode& node : request_.nodes) {
    for (const StageConfig& stage : config.stages) {
      if (stage.id == node.id.number) node.stage->retune(stage.params_for(layout_.name));
    }
  }
}

void Lane::replan() {
  while (!in_flight_.empty()) finish_oldest();
  if (failed_) return;
  const bool is_retry = std::exchange(retry_at_, std::nullopt).has_value();
  if (started_ > 0 && layout_.kind == FeedKind::camera && !is_retry) {
    const ImageFormat& now_is = input_formats_[0].format->image;
    log::info("{} now gives {} {}; planning again", layout_.title, kernels::to_string(now_is.size()),
              kernels::name_of(now_is.pixel));
  }
  schedule_.reset();
  try {
    const Activity::Busy busy(context_.meters.activity(), live_);
    plan();
    allocate();
    link_rows();
    set_fault("");
    if (is_retry) log::info("{} has what it needs, and runs again", layout_.title);
  } catch (const Refusal& refusal) {
    // A live camera may come back at a size that fits.
    if (live_) {
      set_fault(refusal.what());
      context_.meters.report_failure(refusal.what());
    } else {
      fail_with(refusal.what());
    }
  } catch (const std::exception& error) {
    if (!live_ || !is_shortage(error)) {
      fail_with(error.what());
      return;
    }
    if (!is_retry)
      context_.meters.report_failure(fmt::format("{}: {}; retrying", layout_.title, error.what()));
    set_fault(error.what());
    for (std::atomic<std::size_t>& bytes : bytes_) bytes = 0;
    retry_at_ = now() + kSecond;
  }
}

}  // namespace camlane::pipeline
