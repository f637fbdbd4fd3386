#include "pipeline/run/schedule.hpp"

#include "kernels/copy/copy.hpp"
#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {

constexpr Presence kCurrent = Presence::current;
/// In times of such a frame, so that a third of a lane's time is the most that viewers add.
constexpr int kRestAfterViewers = 2;

/// The boxes that leave with a step's output.
SharedDetections carry_boxes(const Plan::Step& step, const Work& work, const std::vector<Frame>& values) {
  if (step.boxes == BoxHandling::drops) return nullptr;
  if (step.boxes == BoxHandling::keeps) return values[step.inputs[0]].detections;
  // A join's missing input has nothing to be seen in it, so it counts as looked at.
  const auto lacks_boxes = [&](int input) { return values[input] && !values[input].detections; };
  if (std::all_of(step.inputs.begin(), step.inputs.end(), lacks_boxes)) return nullptr;
  auto moved = std::make_shared<Detections>();
  for (int index = 0; index < std::ssize(step.inputs); ++index) {
    const Frame& input = values[step.inputs[index]];
    if (!input.detections) continue;
    place_detections(*input.detections, input.format.image.size(), step.stage->placement_of(work, index),
                     *moved);
  }
  return moved;
}

}  // namespace

void Schedule::StepTask::run(const Executor& on) noexcept {
  try {
    work.on = on;
    if (stage == nullptr) {
      kernels::transfer(work.input(), work.output, on);
      return;
    }
    stage->enqueue(work);
  } catch (...) {
    failure = std::current_exception();
  }
}

Schedule::Schedule(Plan plan, std::vector<Row> rows, Device& device, FeedLabel feed, int slots,
                   SharedPools* shared)
    : plan_(std::move(plan)),
      rows_(std::move(rows)),
      device_(device),
      feed_(std::move(feed)),
      pools_(plan_.values.size()),
      shares_(plan_.values.size()),
      slots_(slots),
      needed_(plan_.values.size()),
      ready_at_(plan_.values.size()) {
  for (const Plan::Step& step : plan_.steps) {
    const Plan::Value& value = plan_.values[step.output];
    const Event::Use use = plan_.readers_of(step.output) > 0 ? Event::Use::order : Event::Use::wake;
    if (shared != nullptr && value.memory == Memory::pinned && !step.is_on_demand()) {
      SharedPool& pool = shared->of({value.step, *value.format, use}, device);
      shares_[step.output] = std::make_unique<SharedPool::Share>(pool, value.buffers - slots, slots);
    } else {
      pools_[step.output] = FramePool(device, *value.format, value.memory, value.buffers, use);
    }
  }
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    InFlightFrame& in_flight = slots_[slot];
    in_flight.values.resize(plan_.values.size());
    in_flight.presence.resize(plan_.values.size());
    in_flight.awaited.resize(plan_.values.size());
    in_flight.tasks.resize(plan_.steps.size());
    for (std::size_t index = 0; index < plan_.steps.size(); ++index) {
      StepTask& task = in_flight.tasks[index];
      task.stage = plan_.steps[index].stage.get();
      task.inputs.resize(plan_.steps[index].inputs.size());
      task.work.inputs = task.inputs;
      // A join's own stage is its first step, and only that can have a missing input.
      task.work.presence = index == 0
                               ? std::span<const Presence>(in_flight.presence.data(), task.inputs.size())
                               : std::span(&kCurrent, 1);
      task.work.slot = static_cast<int>(slot);
      task.started = device.make_event(Event::Use::timing);
      task.ended = device.make_event(Event::Use::timing);
    }
  }
}

bool Schedule::has_room_for(int tap) const {
  for (int value = plan_.taps[tap]; !plan_.values[value].is_input();) {
    const Plan::Step& step = plan_.steps[plan_.values[value].step];
    if (!step.is_on_demand()) break;
    if (!pools_[value].has_free_buffer()) return false;
    value = step.inputs[0];
  }
  return true;
}

bool Schedule::take_shared_buffers(int slot, bool may_grow) {
  for (std::size_t value = 0; value < shares_.size(); ++value) {
    Frame& frame = slots_[slot].values[value];
    if (!shares_[value] || frame) continue;
    frame = shares_[value]->acquire(may_grow, now());
    if (!frame) return false;
  }
  return true;
}

void Schedule::submit(int slot, std::span<Frame> inputs, std::span<const Presence> presence,
                      const FrameInfo& info, const std::vector<Need>& wanted, bool timed) {
  InFlightFrame& in_flight = slots_[slot];
  in_flight.info = info;
  in_flight.submitted = now();
  in_flight.timed = timed;
  for (std::size_t i = 0; i < inputs.size(); ++i) in_flight.values[i] = std::exchange(inputs[i], {});
  std::copy(presence.begin(), presence.end(), in_flight.presence.begin());
  mark_needed_values(wanted);
  for (int index = 0; index < std::ssize(plan_.steps) && !in_flight.failure; ++index) {
    try {
      if (needed_[plan_.steps[index].output] != Need::nobody) queue_step(in_flight, index);
    } catch (...) {
      in_flight.failure = blame(index, std::current_exception());
    }
  }
}

/// Steps come after those that they read. So one pass from the last to the first finds all that the wanted
/// taps and the stages that always run rest on. The rest is left out.
void Schedule::mark_needed_values(const std::vector<Need>& wanted) {
  std::fill(needed_.begin(), needed_.end(), Need::nobody);
  const auto raise = [&](int value, Need need) { needed_[value] = std::max(needed_[value], need); };
  for (std::size_t tap = 0; tap < wanted.size(); ++tap) raise(plan_.taps[tap], wanted[tap]);
  for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
    if (step->always_runs) raise(step->output, Need::pipeline);
    for (const int input : step->inputs) raise(input, needed_[step->output]);
  }
}

void Schedule::queue_step(InFlightFrame& in_flight, int index) {
  const Plan::Step& step = plan_.steps[index];
  StepTask& task = in_flight.tasks[index];
  Frame& output = in_flight.values[step.output];
  if (!shares_[step.output]) output = pools_[step.output].acquire();
  output.info = in_flight.info;
  task.is_counted = step.is_on_demand() || needed_[step.output] == Need::pipeline;
  task.work.info = in_flight.info;
  task.work.output = output.view;
  for (std::size_t i = 0; i < step.inputs.size(); ++i) task.inputs[i] = in_flight.values[step.inputs[i]].view;
  output.detections = carry_boxes(step, task.work, in_flight.values);
  task.work.detections = output.detections.get();

  SharedStream& shared = *rows_[index].stream;
  const std::lock_guard lock(shared.mutex);
  for (const int input : step.inputs) {
    const int maker = plan_.values[input].step;
    if (maker != Plan::kNoStep && rows_[maker].stream != &shared)
      shared.stream->wait(*in_flight.values[input].ready);
  }
  if (in_flight.timed) shared.stream->record(*task.started);
  device_.begin_range(name_of(index).c_str());
  shared.stream->submit(task);
  device_.end_range();
  task.queued = true;
  if (in_flight.timed) shared.stream->record(*task.ended);
  shared.stream->record(*output.ready);
  for (const int input : step.inputs) in_flight.awaited[input] = 1;
}

std::exception_ptr Schedule::wait_for_steps(const InFlightFrame& in_flight) const {
  const int steps = static_cast<int>(plan_.steps.size());
  std::exception_ptr failure;
  // Even after a failure everything queued is waited for, since its buffers are about to be freed.
  for (int index = 0; index < steps; ++index) {
    const int value = plan_.steps[index].output;
    try {
      if (in_flight.tasks[index].queued && in_flight.awaited[value] == 0)
        in_flight.values[value].ready->wait();
    } catch (const std::exception& error) {
      // The GPU reports a fault to whoever asks next, and does not say whose it was.
      std::vector<std::string> suspects;
      for (int other = 0; other < steps; ++other) {
        const Plan::Step& step = plan_.steps[other];
        if (step.stage && in_flight.values[step.output]) suspects.push_back('"' + name_of(other) + '"');
      }
      if (suspects.empty()) suspects.push_back(name_of(index));
      failure = std::make_exception_ptr(
          std::runtime_error(fmt::format("stage {}: {}", join(suspects, " or "), error.what())));
    }
  }
  return failure;
}

void Schedule::complete(int slot) {
  InFlightFrame& in_flight = slots_[slot];
  const int steps = static_cast<int>(plan_.steps.size());
  const std::exception_ptr device_failure = wait_for_steps(in_flight);
  for (int index = 0; index < steps; ++index) {
    if (in_flight.tasks[index].failure) std::rethrow_exception(blame(index, in_flight.tasks[index].failure));
  }
  if (in_flight.failure) std::rethrow_exception(in_flight.failure);
  if (device_failure) std::rethrow_exception(device_failure);
  std::fill(ready_at_.begin(), ready_at_.end(), std::max(in_flight.info.arrived, in_flight.info.detected));
  for (int index = 0; index < steps; ++index) {
    StepTask& task = in_flight.tasks[index];
    if (!task.queued) continue;
    if (!task.is_counted) viewers_wait_until_ = now() + kRestAfterViewers * (now() - in_flight.submitted);
    try {
      measure(in_flight, index);
      if (task.stage != nullptr) task.stage->completed(task.work);
    } catch (...) {
      std::rethrow_exception(blame(index, std::current_exception()));
    }
  }
}

void Schedule::measure(const InFlightFrame& in_flight, int index) {
  const Plan::Step& step = plan_.steps[index];
  const StepTask& task = in_flight.tasks[index];
  if (!in_flight.timed) {
    if (task.is_counted) rows_[index].meter->add_untimed(rows_[index].bytes);
    return;
  }
  const Nanos start = task.started->moment();
  const Nanos length = task.ended->since(*task.started);
  ready_at_[step.output] = start + length;
  if (!task.is_counted) {
    rows_[index].meter->add_for_viewer(length);
    return;
  }
  rows_[index].meter->add(feed_, in_flight.info.number, start, length, start - ready_at_[step.inputs[0]],
                          rows_[index].bytes);
}

void Schedule::release(int slot) {
  InFlightFrame& in_flight = slots_[slot];
  for (Frame& frame : in_flight.values) frame = {};
  std::fill(in_flight.awaited.begin(), in_flight.awaited.end(), 0);
  for (StepTask& task : in_flight.tasks) {
    task.queued = false;
    task.failure = nullptr;
  }
  in_flight.failure = nullptr;
}

std::exception_ptr Schedule::blame(int step, const std::exception_ptr& failure) const {
  std::string cause = "an unknown exception";
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the cause stays unknown.
  }
  return std::make_exception_ptr(std::runtime_error(fmt::format("stage \"{}\": {}", name_of(step), cause)));
}

}  // namespace camlane::pipeline
