#include "pipeline/run/lane.hpp"

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"

namespace camlane::pipeline {
namespace {

/// Puts rows in the order that frames pass them, whichever camera's plan came first.
int rank_of(const Plan& plan, std::size_t step, const Config& config) {
  const auto position = [&](const Plan::Step& configured) {
    const auto same = [&](const StageConfig& stage) { return stage.name == configured.name; };
    return rank_of_stage(std::find_if(config.stages.begin(), config.stages.end(), same) -
                         config.stages.begin());
  };
  const std::string& name = plan.steps[step].name;
  if (plan.steps[step].is_configured) return position(plan.steps[step]);
  if (name == "upload") return 1;
  const int after_all = rank_of_stage(std::ssize(config.stages));
  if (name == "download" || name == "preview" || name == "to-yuv")
    return after_all + (name == "to-yuv" ? 0 : 1);
  while (step > 0 && !plan.steps[step].is_configured) --step;
  return plan.steps[step].is_configured ? position(plan.steps[step]) + 1 : 2;
}

std::string row_of(const Plan& plan, int value) {
  return plan.values[value].step < 0 ? kDecode : plan.steps[plan.values[value].step].name;
}

}  // namespace

Lane::Lane(PlanRequest request, bool live, LaneInput& lane_input, const LaneContext& context)
    : request_(std::move(request)),
      live_(live),
      lane_input_(lane_input),
      context_(context),
      inputs_(request_.inputs.size()),
      presence_(request_.inputs.size()),
      wanted_(request_.in_flight),
      in_flight_(request_.in_flight) {}

int Lane::attach(Consumer& consumer, StageMeter* row) {
  const std::vector<Tap> taps = consumer.taps();
  consumers_.push_back(
      {&consumer, row, static_cast<int>(request_.taps.size()), static_cast<int>(taps.size())});
  for (const Tap& tap : taps) request_.taps.push_back({tap});
  results_.resize(request_.taps.size());
  for (std::vector<char>& wanted : wanted_) wanted.resize(request_.taps.size());
  return consumers_.back().first_tap;
}

void Lane::tell_camera_lost() {
  for (const Attached& attached : consumers_) attached.consumer->camera_lost();
}

void Lane::plan_ahead(std::vector<Plan::Value> inputs) {
  request_.inputs = std::move(inputs);
  plan();
}

void Lane::plan() {
  planned_ = make_plan(request_, context_.factory);
  for (std::size_t tap = 0; tap < request_.taps.size(); ++tap) {
    PlanRequest::SizedTap& sized = request_.taps[tap];
    if (sized.tap.requirements.keeps_size)
      sized.size = planned_->values[planned_->taps[tap]].format->image.size();
  }
  for (const Memory memory : {Memory::host, Memory::pinned, Memory::device})
    bytes_[static_cast<std::size_t>(memory)] = planned_->bytes_in(memory);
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
  Plan plan = std::move(*planned_);
  planned_.reset();
  std::vector<Schedule::Row> rows;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Plan::Step& step = plan.steps[index];
    SharedStream& stream = context_.streams.of(step.name);
    StageMeter& meter = context_.meters.stage(step.name, step.is_on_demand ? step.name : step.type,
                                              rank_of(plan, index, context_.config));
    meter.set_stream(stream.number);
    if (!request_.is_join || index > 0) meter.add_source(row_of(plan, step.inputs[0]));
    rows.push_back({&stream, &meter, plan.bytes_moved_by(step)});
  }
  for (const Attached& attached : consumers_) {
    for (int tap = 0; attached.row != nullptr && tap < attached.taps; ++tap)
      attached.row->add_source(row_of(plan, plan.taps[attached.first_tap + tap]));
  }
  schedule_ = std::make_unique<Schedule>(std::move(plan), std::move(rows), context_.device, name(),
                                         request_.in_flight);
}

void Lane::run() {
  try {
    context_.device.bind_thread();
  } catch (const std::exception& error) {
    fail_with(error.what());
  }
  while (true) {
    FrameInfo info;
    const LaneInput::Result result = in_flight_.full()
                                         ? LaneInput::Result::nothing_yet
                                         : lane_input_.next(inputs_, presence_, info, in_flight_.empty());
    if (result == LaneInput::Result::frames) {
      start(info);
    } else if (!in_flight_.empty()) {
      finish_oldest();
    } else if (result == LaneInput::Result::ended) {
      break;
    }
  }
  try {
    for (const PlanRequest::StageNode& node : request_.nodes) node.stage->finish();
  } catch (const std::exception& error) {
    fail_with(error.what());
  }
  const bool failed = lane_input_.close();
  for (const Attached& attached : consumers_) attached.consumer->feed_ended(failed);
}

bool Lane::note_formats() {
  bool changed = false;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Frame& frame = inputs_[i];
    Plan::Value& known = request_.inputs[i];
    if (!frame || (known.format == frame.format && known.memory == frame.view.memory)) continue;
    known.format = frame.format;
    known.memory = frame.view.memory;
    changed = true;
  }
  return changed;
}

void Lane::replan() {
  while (!in_flight_.empty()) finish_oldest();
  if (failed_) return;
  if (started_ > 0 && !request_.is_join) {
    const ImageFormat& now_is = request_.inputs[0].format->image;
    log::info("camera \"{}\" now gives {} {}; planning again", name(), kernels::to_string(now_is.size()),
              kernels::name_of(now_is.pixel));
  }
  schedule_.reset();
  try {
    plan();
    allocate();
  } catch (const Refusal& refusal) {
    // A live camera may come back at a size that fits.
    live_ ? context_.meters.report_failure(refusal.what()) : fail_with(refusal.what());
  } catch (const std::exception& error) {
    fail_with(error.what());
  }
}

void Lane::start(const FrameInfo& info) {
  if (!failed_ && note_formats()) replan();
  if (failed_ || !schedule_) {
    std::fill(inputs_.begin(), inputs_.end(), Frame());
    if (!failed_) context_.meters.note_failing(name());
    return lane_input_.count_drop(failed_ ? "failed" : "does_not_fit");
  }
  const int slot = static_cast<int>(started_++ % request_.in_flight);
  for (const Attached& attached : consumers_) {
    const bool wanted = schedule_->has_room_for(attached.first_tap) && attached.consumer->wants(info);
    std::fill_n(wanted_[slot].begin() + attached.first_tap, attached.taps, wanted ? 1 : 0);
  }
  turn_ = context_.streams.take_turn();
  schedule_->submit(slot, inputs_, presence_, info, wanted_[slot], should_time(now()));
  in_flight_.push({slot, info});
}

bool Lane::should_time(Nanos moment) {
  // On a GPU, timing a frame costs the host more than queueing it. At high rates a sample serves as well.
  constexpr Nanos kShortestGap = 2 * kMillisecond;
  if (context_.device.is_cuda() && !context_.meters.is_tracing() && moment - last_timed_ < kShortestGap)
    return false;
  last_timed_ = moment;
  return true;
}

void Lane::finish_oldest() {
  const StartedFrame frame = in_flight_.pop();
  try {
    schedule_->complete(frame.slot);
  } catch (const std::exception& error) {
    fail_with(error.what());
  }
  turn_ = {};
  if (failed_) {
    lane_input_.count_drop("failed");
  } else {
    deliver(frame);
  }
  schedule_->release(frame.slot);
}

void Lane::deliver(const StartedFrame& frame) {
  lane_input_.count_out(frame.info, now());
  for (const Attached& attached : consumers_) {
    if (wanted_[frame.slot][attached.first_tap] == 0) continue;
    const std::span<Frame> frames(results_.data(), attached.taps);
    for (int tap = 0; tap < attached.taps; ++tap)
      frames[tap] = schedule_->result(frame.slot, attached.first_tap + tap);
    attached.consumer->deliver(frames);
    std::fill(frames.begin(), frames.end(), Frame());
  }
}

void Lane::fail_with(const std::string& reason) {
  if (std::exchange(failed_, true)) return;
  context_.meters.report_failure(
      fmt::format("{} \"{}\": {}", request_.is_join ? "join" : "camera", name(), reason));
  lane_input_.abandon(reason);
}

}  // namespace camlane::pipeline
