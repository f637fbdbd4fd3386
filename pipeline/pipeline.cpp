// A run from its start to its end. Changing it is in pipeline_change.cpp, and its figures are in
// pipeline_watch.cpp.

#include "pipeline/pipeline.hpp"

#include "pipeline/base/thread.hpp"

namespace camlane::pipeline {

Pipeline::Pipeline(Config config, std::shared_ptr<Device> device, Factory& factory, RunOptions options)
    : run_(std::move(device), factory, std::move(options), config.streams),
      topology_(std::make_shared<Topology>(std::move(config), run_, nullptr, false)) {
  topology_->show_rows();
}

Pipeline::~Pipeline() { stop(); }

void Pipeline::add_guests(AddGuests add) {
  add(*topology_);
  guests_.push_back(std::move(add));
}

std::shared_ptr<const Topology> Pipeline::topology() const {
  const std::lock_guard lock(topologies_mutex_);
  return topology_;
}

bool Pipeline::has_live_feed() const {
  const std::shared_ptr<const Topology> running = topology();
  return std::any_of(running->feeds().begin(), running->feeds().end(), std::mem_fn(&Feed::is_live));
}

Topology::Hooks Pipeline::hooks() {
  return {.request_stop = [this] { request_stop(); }, .find_jam = [this] { return find_jam(); }};
}

void Pipeline::start() {
  run_.files->reserve();
  topology_->allocate(hooks());
  const std::lock_guard changing(run_.changing);
  epoch_ = now();
  const StartGate gate;
  topology_->start({gate.state(), run_.bell, *run_.meters, epoch_}, hooks(), {});
  watcher_ = start_thread([this] { watch(); });
  supervisor_ = start_thread([this] {
    // It frees what a change leaves behind.
    try {
      run_.device->bind_thread();
    } catch (const std::exception& error) {
      log::debug("{}", error.what());
    }
    supervise();
  });
  topology_->take_over();
  has_started_ = true;
  gate.open();
}

// A part's own thread calls the next two, so they hold no topology: its last holder joins that thread.

Jam Pipeline::find_jam() const {
  Jam jam;
  const std::lock_guard lock(topologies_mutex_);
  topology_->add_to(jam);
  for (const Retired& retired : retired_) retired.topology->add_to(jam);
  return jam;
}

void Pipeline::request_stop() {
  const std::lock_guard lock(topologies_mutex_);
  is_stopping_ = true;
  topology_->request_stop();
  if (pending_) pending_->request_stop();
  for (const Retired& retired : retired_) retired.topology->request_stop();
}

bool Pipeline::has_stuck_detector() const {
  const auto has_one = [](const Topology& topology) {
    return std::any_of(topology.detections().begin(), topology.detections().end(),
                       std::mem_fn(&Detection::is_stuck));
  };
  const std::lock_guard lock(topologies_mutex_);
  return has_one(*topology_) || std::any_of(retired_.begin(), retired_.end(), [&](const Retired& retired) {
           return has_one(*retired.topology);
         });
}

void Pipeline::supervise() {
  for (std::unique_lock changing(run_.changing); !is_over_;) {
    free_retired();
    const auto is_at_work = [](const Retired& retired) { return retired.topology->is_at_work(); };
    is_over_ = !topology_->is_at_work() && std::none_of(retired_.begin(), retired_.end(), is_at_work);
    if (is_over_) {
      free_retired();
      break;
    }
    changing.unlock();
    run_.bell.wait();
    changing.lock();
  }
  run_.factory.end_run();
  run_.files->release();
  run_.meters->finish();
  drained_.raise();
  if (watcher_.joinable()) watcher_.join();
  finished_.raise();
}

void Pipeline::stop() {
  request_stop();
  if (supervisor_.joinable()) {
    supervisor_.join();
  } else if (!finished_.raised()) {
    supervise();
  }
}

}  // namespace camlane::pipeline
