// How a lane begins and ends: with what the lane before it had, and by leaving things to the one after.

#include "pipeline/config/changes.hpp"
#include "pipeline/files/file_claims.hpp"
#include "pipeline/run/lane.hpp"

namespace camlane::pipeline {

bool Lane::inherit_stage(int node) {
  if (previous_ == nullptr) return false;
  PlanRequest::StageNode& mine = request_.nodes[node];
  const std::vector<PlanRequest::StageNode>& theirs = previous_->request_.nodes;
  const auto earlier = std::find_if(theirs.begin(), theirs.end(),
                                    [&](const PlanRequest::StageNode& other) { return other.id == mine.id; });
  if (earlier == theirs.end() || !is_same_but_for_tuning(*earlier->config, *mine.config, layout_.name))
    return false;
  if (mine.config->info.joins && layout_.joined_names != previous_->layout_.joined_names) return false;
  const auto is_same = [&](const StageConfig* one, const StageConfig* other) {
    return is_same_but_for_tuning(*one, *other, layout_.name);
  };
  if (mine.config->info.depends_on_upstream &&
      !std::ranges::equal(upstream_of(node),
                          previous_->upstream_of(static_cast<int>(earlier - theirs.begin())), is_same))
    return false;
  FileClaims& files = *context_.run.files;
  if (context_.is_reload && previous_->failed_) {
    instances_[node].remark = fmt::format("started the stages of {} again", layout_.title);
    return false;
  }
  if (context_.is_reload && files.has_changed_input(claimant_of(node))) {
    instances_[node].remark = fmt::format("read the files of stage \"{}\" again", mine.config->name);
    return false;
  }
  on_behalf_of(mine.config->where, [&] { files.keep(claimant_of(node)); });
  mine.stage = earlier->stage;
  instances_[node] = {.prepared_for = previous_->instances_[earlier - theirs.begin()].prepared_for,
                      .is_inherited = true};
  return true;
}

const Lane::Attached* Lane::find(const Consumer* consumer) const {
  for (const Attached& attached : consumers_) {
    if (attached.consumer == consumer) return &attached;
  }
  return nullptr;
}

bool Lane::repeats_previous(const std::vector<Plan::Value>& inputs) const {
  if (previous_ == nullptr || &input_ != &previous_->input_) return false;
  const auto is_same_node = [](const PlanRequest::StageNode& one, const PlanRequest::StageNode& other) {
    return one.stage == other.stage && one.input == other.input;
  };
  const auto is_same_attachment = [](const Attached& one, const Attached& other) {
    return one.consumer == other.consumer && one.nodes == other.nodes;
  };
  const std::vector<Plan::Value> before = previous_->known_inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].format && (i >= before.size() || inputs[i].format != before[i].format)) return false;
  }
  const std::vector<PlanRequest::StageNode>& nodes = previous_->request_.nodes;
  return std::equal(request_.nodes.begin(), request_.nodes.end(), nodes.begin(), nodes.end(), is_same_node) &&
         std::equal(consumers_.begin(), consumers_.end(), previous_->consumers_.begin(),
                    previous_->consumers_.end(), is_same_attachment);
}

/// An open file or stream cannot change its size. A join can, so it is not held to what it had.
bool Lane::inherit_output_sizes() {
  const std::lock_guard lock(*planning_);
  bool has_changed = false;
  for (const Attached& attached : consumers_) {
    if (!attached.is_inherited || !attached.is_output()) continue;
    const std::optional<Size>& size =
        previous_->request_.taps[previous_->find(attached.consumer)->first_tap].size;
    if (size && size != std::exchange(request_.taps[attached.first_tap].size, size)) has_changed = true;
  }
  return has_changed;
}

std::vector<std::string> Lane::remarks() const {
  std::vector<std::string> lines;
  for (const Instance& instance : instances_) {
    if (!instance.remark.empty()) lines.push_back(instance.remark);
  }
  if (!schedule_) return lines;
  const Plan& plan = schedule_->plan();
  for (const Attached& attached : consumers_) {
    if (!attached.is_inherited || !attached.is_output()) continue;
    // Back through the steps that were planned in for it.
    for (const Plan::Value* value = &plan.values[plan.taps[attached.first_tap]]; !value->is_input();) {
      const Plan::Step& step = plan.steps[value->step];
      if (step.is_configured()) break;
      if (step.work == StepKind::rescale) {
        lines.push_back(fmt::format(
            "output \"{}\" of \"{}\" stays at {}, since it is open, and its pictures are stretched to fit",
            attached.row->name(), feed_.name, kernels::to_string(value->format->image.size())));
      }
      value = &plan.values[step.inputs[0]];
    }
  }
  return lines;
}

/// A running stage cannot be prepared for other formats, and doing so between two frames could cost frames.
std::shared_ptr<Stage> Lane::stage_fit_for(int node, InputFormats formats) {
  const Instance& instance = instances_[node];
  if (instance.is_inherited && !std::ranges::equal(*instance.prepared_for, formats)) make_stage_of(node);
  return request_.nodes[node].stage;
}

void Lane::start(const Launch& launch) {
  thread_.start(launch, [this, &bell = launch.bell] {
    take_over();
    bell.ring();
    run();
    end();
  });
}

void Lane::take_over() {
  if (previous_ != nullptr) {
    previous_->has_let_go_.wait();
    // The input's format may have changed while this lane was waiting, and the lane before planned for that.
    const std::lock_guard lock(*planning_);
    bool is_stale = inherit_output_sizes();
    for (int index = 0; schedule_ && index < std::ssize(schedule_->plan().steps); ++index) {
      const Plan::Step& step = schedule_->plan().steps[index];
      if (step.is_configured() &&
          *instances_[node_of(step)].prepared_for != schedule_->plan().formats_of(step.inputs))
        is_stale = true;
    }
    if (is_stale) std::fill(input_formats_.begin(), input_formats_.end(), Plan::Value());
    previous_ = nullptr;
  }
  input_.set_loss_listener([this] { tell_camera_lost(); });
  has_taken_over_->raise();
}

void Lane::hand_over_to(const Lane& next) {
  handover_.has_input = &next.input_ == &input_;
  for (const PlanRequest::StageNode& node : next.request_.nodes) handover_.stages.insert(node.stage.get());
  for (const Attached& attached : next.consumers_) handover_.consumers.insert(attached.consumer);
  is_replaced_ = true;
  if (!handover_.has_input) return;
  leaves_input_ = true;
  input_.wake();
}

void Lane::finish_stages(const Handover& handover) {
  for (std::size_t node = 0; node < request_.nodes.size(); ++node) {
    Stage& stage = *request_.nodes[node].stage;
    if (handover.stages.contains(&stage) || (follows_the_end_ && instances_[node].is_inherited)) continue;
    try {
      stage.finish();
    } catch (const std::exception& error) {
      if (handover.has_input) {
        context_.meters.report_failure(layout_.title + ": " + error.what());
      } else {
        fail_with(error.what());
      }
    }
  }
}

void Lane::end() {
  // A change that is being prepared may count on this lane's consumers.
  bool is_replaced = is_replaced_;
  if (!is_replaced) {
    const std::lock_guard lock(context_.changing);
    is_replaced = is_replaced_;
    if (!is_replaced) has_ended_ = true;
  }
  const Handover handover = is_replaced ? handover_ : Handover();
  if (!handover.has_input) finish_stages(handover);
  const bool failed = !handover.has_input && input_.close();
  for (const Attached& attached : consumers_) {
    if (follows_the_end_ && attached.is_inherited) continue;
    if (!handover.consumers.contains(attached.consumer)) {
      attached.consumer->feed_ended(failed);
    } else if (!handover.has_input && layout_.kind == FeedKind::camera) {
      attached.consumer->camera_lost();
    }
  }
  if (!handover.has_input) input_.set_loss_listener({});
  has_let_go_.raise();
  // Only now, since that may wait for a file while frames come.
  if (handover.has_input) finish_stages(handover);
}

}  // namespace camlane::pipeline
