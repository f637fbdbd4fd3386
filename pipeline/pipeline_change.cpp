// Changing a running pipeline: a new topology is made beside the running one, and then takes over.

#include <malloc.h>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/config/changes.hpp"
#include "pipeline/device/cuda_context.hpp"
#include "pipeline/pipeline.hpp"

namespace camlane::pipeline {
namespace {

/// Longer than a stuck output or camera takes to be given up.
constexpr Nanos kLongestRetirement = 5 * kSecond;
/// Each holds its pools until a feed that waits for its consumer has moved on.
constexpr std::size_t kMostRetired = 16;

/// Tunes that came while a config was being made ready hold for it too, unless it has no place for them.
Config with_those_that_fit(Config config, const std::vector<StageEdit>& tunes) {
  for (const StageEdit& tune : tunes) {
    try {
      if (are_tunable({tune}, config)) config = tuned(config, {tune});
    } catch (const Refusal& refusal) {
      log::debug("\"{}\" of \"{}\" is no longer set: {}", tune.key, tune.stage, refusal.what());
    }
  }
  return config;
}

}  // namespace

Changes Pipeline::reload() { return change(reread, true); }

Changes Pipeline::edit(const std::vector<StageEdit>& edits) {
  // A statement of its own, so that the topology is let go of before the change.
  const bool only_tunes = are_tunable(edits, topology()->config());
  if (only_tunes) return tune(edits);
  return change([&](const Config& running) { return edited(running, edits); }, false);
}

Changes Pipeline::tune(const std::vector<StageEdit>& edits) {
  const std::lock_guard tuning(tuning_);
  Config next = tuned(newest_config(), edits);
  require_a_run();
  Changes changes = list_changes(newest_config(), next);
  topology()->retune(next);
  tuned_ = std::move(next);
  for (const StageEdit& edit : edits) add_edit(recent_tunes_, edit);
  return changes;
}

StageConfig Pipeline::stage_as_set(const std::string& name) {
  const std::lock_guard tuning(tuning_);
  return stage_named(name, newest_config());
}

Config Pipeline::config_to_change() {
  const std::lock_guard tuning(tuning_);
  recent_tunes_.clear();
  return newest_config();
}

Changes Pipeline::change(const std::function<Config(const Config& running)>& make_config, bool is_reload) {
  if (run_.options.discard) refuse("a profile keeps the config that it began with");
  const CudaContextGuard guard;
  std::unique_lock turn(change_turn_);
  const Config running = config_to_change();
  const Config config = make_config(running);
  std::unique_lock changing(run_.changing);
  require_room_for_a_change();
  // A file may be waiting for the very thread that asks, as when that reads a receiver.
  const bool waits = topology()->has_only_live_feeds();

  run_.files->begin_change();
  run_.meters->begin_change();
  Changes changes;
  try {
    changes = replace_topology(running, config, is_reload);
  } catch (const std::exception& error) {
    end_change(false);
    throw Refusal(error.what());
  }
  end_change(true);
  const SharedFlag has_retired = retired_.back().is_gone;
  changing.unlock();
  turn.unlock();
  if (waits) has_retired->wait_for(kLongestRetirement);
  return changes;
}

void Pipeline::require_a_run() const {
  if (!has_started_) refuse("the pipeline has not been started");
  if (is_over_) refuse("the run has ended");
}

void Pipeline::require_room_for_a_change() {
  require_a_run();
  free_retired();
  if (retired_.size() >= kMostRetired) {
    refuse("the last {} changes have not taken effect, since a feed is waiting for its frames to be taken",
           kMostRetired);
  }
}

std::shared_ptr<Topology> Pipeline::plan_topology(const Config& config, const Topology::Change& change) {
  auto next = std::make_shared<Topology>(config, run_, change);
  for (const AddGuests& add_guests : guests_) add_guests(*next);
  {
    // So that a stop ends a camera's probing.
    const std::lock_guard lock(topologies_mutex_);
    if (is_stopping_) refuse("the run is ending");
    pending_ = next;
  }
  next->plan();
  return next;
}

Changes Pipeline::replace_topology(const Config& running, const Config& config, bool is_reload) {
  const std::shared_ptr<const Topology> previous = topology();
  std::shared_ptr<Topology> next = plan_topology(config, {previous.get(), is_reload});
  if (const std::set<int> renewed = next->stages_to_renew(); !renewed.empty()) {
    next.reset();
    end_change(false);
    run_.files->begin_change();
    next = plan_topology(config, {previous.get(), is_reload, renewed});
  }
  next->allocate(hooks());
  Changes changes = list_changes(running, next->config());
  for (const std::string& remark : next->remarks()) changes.push_back(remark);

  std::vector<const Topology*> earlier = {previous.get()};
  for (const Retired& retired : retired_) earlier.push_back(retired.topology.get());
  const StartGate gate;
  next->start({gate.state(), run_.bell, *run_.meters, epoch_}, hooks(), earlier);
  std::unique_lock tuning(tuning_);
  Config with_tunes = with_those_that_fit(next->config(), recent_tunes_);
  {
    const std::lock_guard lock(topologies_mutex_);
    if (is_stopping_) refuse("the run is ending");
    topology_ = next;
    retired_.push_back({previous});
  }
  // A stage that stays may have been tuned away from both configs.
  next->retune(with_tunes);
  tuned_ = std::move(with_tunes);
  tuning.unlock();
  retired_.back().awaited = next->take_over();
  gate.open();

  if (next->config().outputs.empty() && !previous->config().outputs.empty())
    log::warn("{} now has no outputs, so all of them are closed", config.file.string());
  const log::Level level = next->config().section<log::Settings>().level;
  if (level != previous->config().section<log::Settings>().level) log::set_level(level);
  const std::lock_guard lock(recent_mutex_);
  recent_.reset();
  return changes;
}

void Pipeline::end_change(bool is_accepted) {
  std::unique_lock lock(topologies_mutex_);
  std::shared_ptr<const Topology> pending = std::move(pending_);
  lock.unlock();
  pending.reset();
  run_.files->end_change(is_accepted);
  run_.factory.end_change(topology()->config(), is_accepted);
  has_leftovers_ = true;
  run_.bell.ring();
}

void Pipeline::free_retired() {
  const auto is_raised = [](const SharedFlag& flag) { return flag->raised(); };
  for (auto retired = retired_.begin(); retired != retired_.end();) {
    if (!std::all_of(retired->awaited.begin(), retired->awaited.end(), is_raised)) {
      ++retired;
      continue;
    }
    std::unique_lock lock(topologies_mutex_);
    Retired freed = std::move(*retired);
    retired = retired_.erase(retired);
    lock.unlock();
    freed.topology.reset();
    freed.is_gone->raise();
  }
  if (!retired_.empty() || !std::exchange(has_leftovers_, false)) return;
  std::set<int> stages;
  for (const StageConfig& stage : topology_->config().stages) stages.insert(stage.id);
  run_.streams.keep_stages(stages);
  run_.meters->forget_hidden_rows();
  // The C library would keep the freed pools for ever.
  malloc_trim(0);
}

}  // namespace camlane::pipeline
