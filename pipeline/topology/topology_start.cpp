// From a topology's plan to its taking over.

#include "pipeline/base/errors.hpp"
#include "pipeline/base/parallel.hpp"
#include "pipeline/plan/step_names.hpp"
#include "pipeline/run/rows.hpp"
#include "pipeline/topology/topology.hpp"

namespace camlane::pipeline {
namespace {

/// A thread of a camera or an output that is on its way out, and what it may still hold.
struct EndingThread {
  std::string feed;
  std::string uri;
  std::optional<int> output;
  SharedFlag ended;
};

std::vector<EndingThread> ending_threads_of(const std::vector<const Topology*>& earlier,
                                            const Topology& next) {
  const std::vector<const PartThread*> threads = next.threads();
  const std::set<const PartThread*> staying(threads.begin(), threads.end());
  const auto leaves = [&](const PartThread& thread) {
    return thread.is_running() && !staying.contains(&thread);
  };
  std::vector<EndingThread> ending;
  for (const Topology* topology : earlier) {
    for (const auto& feed : topology->feeds()) {
      const FeedLayout& layout = feed->layout();
      if (const auto& camera = feed->input().camera; camera && leaves(camera->thread()))
        ending.push_back(
            {layout.name, topology->config().cameras[layout.index].uri, {}, camera->thread().ended()});
      for (const auto& [config, node, output] : feed->outputs()) {
        if (leaves(output->thread()))
          ending.push_back({layout.name, config->uri, config->id, output->thread().ended()});
      }
    }
  }
  return ending;
}

std::vector<SharedFlag> ends_of(const std::vector<EndingThread>& ending,
                                const std::function<bool(const EndingThread&)>& matters) {
  std::vector<SharedFlag> ends;
  for (const EndingThread& old : ending) {
    if (matters(old)) ends.push_back(old.ended);
  }
  return ends;
}

}  // namespace

void Topology::for_new_cameras(const std::function<void(Feed&)>& action) const {
  std::vector<Feed*> opened;
  for (const auto& feed : feeds_) {
    if (feed->has_new_camera()) opened.push_back(feed.get());
  }
  const std::vector<std::string> refusals =
      in_parallel(opened.size(), [&](std::size_t i) { action(*opened[i]); });
  if (!refusals.empty()) throw Refusal(join(refusals, "\n"));
}

void Topology::plan() {
  run_.device->bind_thread();
  for_new_cameras([](Feed& feed) { feed.probe(); });
  for (const auto& feed : feeds_) feed->open_outputs();
  const auto plan_feeds = [&](bool as_declared) {
    for (const auto& feed : feeds_) feed->plan(as_declared);
    check_memory();
  };
  // A live camera is planned for when it comes, but a size that it declares can be refused now.
  const bool has_declared_size = std::any_of(feeds_.begin(), feeds_.end(), [](const auto& feed) {
    const auto& camera = feed->input().camera;
    return camera && camera->info().format && !camera->info().format_is_certain;
  });
  if (previous_ != nullptr && has_declared_size) plan_feeds(true);
  plan_feeds(run_.options.check_only);
}

std::size_t Topology::bytes_in(Memory memory) const {
  std::size_t bytes = 0;
  for (const auto& feed : feeds_) bytes += feed->lane().bytes_in(memory);
  for (const auto& detection : detections_)
    bytes += memory == run_.device->kernel_memory() ? detection->bytes() : 0;
  return memory == Memory::pinned ? bytes - std::min(bytes, run_.pools.bytes_saved()) : bytes;
}

void Topology::check_memory() const {
  const Device& device = *run_.device;
  const bool is_integrated = device.info().integrated;
  const auto bytes_of = [&](const auto& part) {
    return part.bytes_in(device.kernel_memory()) + (is_integrated ? part.bytes_in(Memory::pinned) : 0);
  };
  // New parts are allocated while the old ones run.
  std::size_t needed = 0;
  for (const auto& feed : feeds_) needed += feed->has_new_lane() ? bytes_of(feed->lane()) : 0;
  for (const auto& detection : detections_)
    needed += detection->thread().was_started() ? 0 : detection->bytes();
  std::size_t free = device.free_bytes();
  // There the figure is the board's whole memory.
  if (is_integrated && previous_ != nullptr) free -= std::min(free, bytes_of(*previous_));
  if (needed <= free) return;
  refuse(
      "{}: this config needs {} of {}memory{}, and {} has {} free; use fewer cameras, smaller pictures or "
      "fewer stages",
      config().file.string(), format_bytes(static_cast<double>(needed)),
      device.info().has_own_memory ? "GPU " : "", previous_ != nullptr ? " beside the running one" : "",
      device.info().name, format_bytes(static_cast<double>(free)));
}

std::vector<bool> Topology::find_paced_feeds() const {
  // A file that is joined with a live camera has to keep its pace. Joins come after their members.
  std::vector<bool> paced(feeds_.size(), run_.options.realtime);
  for (auto index = static_cast<FeedIndex>(feeds_.size()) - 1; index >= 0; --index) {
    if (!paced[index] && !feeds_[index]->is_live()) continue;
    for (const Point point : graph_.feeds()[index].joined) paced[point.feed] = true;
  }
  return paced;
}

CameraLimits Topology::limits_for(const Feed& feed, bool paced, const Hooks& hooks) const {
  const RunOptions& options = run_.options;
  CameraLimits limits = {.frames = options.frames, .media_time = options.media_time, .paced = paced};
  if (options.stops_at_camera_failure && feed.is_live()) limits.on_failure = hooks.request_stop;
  if (previous_ == nullptr || feed.continues()) return limits;
  for (const auto& other : previous_->feeds_) {
    const auto& camera = other->input().camera;
    if (camera && !camera->is_live()) limits.first_time = std::max(limits.first_time, camera->position());
  }
  return limits;
}

void Topology::allocate(const Hooks& hooks) {
  const std::vector<bool> paced = find_paced_feeds();
  for (const auto& feed : feeds_) {
    const auto& camera = feed->input().camera;
    const FeedIndex index = feed->layout().index;
    if (camera && !feed->has_new_camera() && !camera->is_live() && paced[index] && !camera->is_paced()) {
      refuse("{}: it is being read at full speed, so joining it with a live camera needs a restart",
             config().cameras[index].where);
    }
  }
  run_.device->bind_thread();
  for (const auto& feed : feeds_) feed->allocate();
  for (const auto& detection : detections_) {
    if (!detection->thread().was_started()) detection->allocate();
  }
  for_new_cameras([&](Feed& feed) {
    feed.input().camera->prepare(most_in_flight(FeedKind::camera, feed.is_live(), run_.streams),
                                 limits_for(feed, paced[feed.layout().index], hooks));
  });
}

std::vector<std::string> Topology::remarks() const {
  std::vector<std::string> lines = remarks_;
  for (const auto& feed : feeds_) {
    if (!feed->has_new_lane()) continue;
    for (const std::string& line : feed->lane().remarks()) {
      if (!contains(lines, line)) lines.push_back(line);
    }
  }
  return lines;
}

void Topology::start(const Launch& launch, const Hooks& hooks, const std::vector<const Topology*>& earlier) {
  const std::vector<EndingThread> ending = ending_threads_of(earlier, *this);
  for (const auto& detection : detections_) {
    if (!detection->thread().was_started()) detection->start(launch, hooks.find_jam);
  }
  for (const auto& feed : feeds_) {
    const std::string& name = feed->layout().name;
    try {
      for (const Feed::PlacedOutput& placed : feed->outputs()) {
        if (placed.output->thread().was_started()) continue;
        placed.output->start(launch, ends_of(ending, [&](const EndingThread& old) {
                               return old.output && old.feed == name &&
                                      (old.output == placed.config->id || old.uri == placed.config->uri);
                             }));
      }
      feed->start_lane(launch);
      if (!feed->has_new_camera()) continue;
      const std::string& uri = config().cameras[feed->layout().index].uri;
      feed->input().camera->start(launch, ends_of(ending, [&](const EndingThread& old) {
                                    return !old.output &&
                                           (old.feed == name || (feed->is_live() && old.uri == uri));
                                  }));
    } catch (const std::exception& error) {
      fail("\"{}\": {}", name, error.what());
    }
  }
}

std::vector<SharedFlag> Topology::take_over() {
  std::vector<SharedFlag> awaited;
  show_rows();
  for (const auto& feed : feeds_) {
    if (feed->continues() && feed->has_new_lane()) awaited.push_back(feed->lane().has_taken_over());
    feed->take_over();
  }
  if (previous_ != nullptr) retire_previous(awaited);
  previous_ = nullptr;
  return awaited;
}

/// Stops its cameras. The rest of what is no longer needed ends as its frames do.
void Topology::retire_previous(std::vector<SharedFlag>& awaited) const {
  const std::vector<const PartThread*> own = threads();
  const std::set<const PartThread*> staying(own.begin(), own.end());
  for (const auto& feed : previous_->feeds_) {
    const auto& camera = feed->input().camera;
    if (camera && !staying.contains(&camera->thread())) camera->retire();
    for (const Feed::PlacedOutput& placed : feed->outputs()) {
      if (!staying.contains(&placed.output->thread())) placed.output->start_stop_deadline();
    }
  }
  for (const PartThread* thread : previous_->threads()) {
    if (thread->was_started() && !staying.contains(thread)) awaited.push_back(thread->ended());
  }
}

std::vector<const PartThread*> Topology::threads() const {
  std::vector<const PartThread*> threads;
  for (const auto& feed : feeds_) {
    for (const PartThread* thread : feed->threads()) threads.push_back(thread);
  }
  for (const auto& detection : detections_) threads.push_back(&detection->thread());
  return threads;
}

bool Topology::is_at_work() const {
  const auto runs = [](const auto& feed) {
    const std::vector<const PartThread*> threads = feed->threads();
    return std::any_of(threads.begin(), threads.end(), std::mem_fn(&PartThread::is_running));
  };
  const auto detects = [](const auto& detection) {
    return detection->thread().is_running() && !detection->is_stuck();
  };
  return std::any_of(feeds_.begin(), feeds_.end(), runs) ||
         std::any_of(detections_.begin(), detections_.end(), detects);
}

void Topology::add_to(Jam& jam) const {
  for (const auto& feed : feeds_) {
    if (feed->input().join) feed->input().join->add_to(jam);
  }
}

void Topology::request_stop() const {
  for (const auto& feed : feeds_) feed->request_stop();
}

void Topology::retune(const Config& config) const {
  for (const auto& feed : feeds_) feed->lane().retune(config);
}

void Topology::show_rows() const {
  ShownRows rows;
  for (const CameraConfig& camera : config().cameras) rows.cameras.push_back(camera.name);
  for (int index = 0; index < std::ssize(config().stages); ++index) {
    for (const StepKind kind : {StepKind::stage, StepKind::tensor}) {
      const StepId step = {kind, config().stages[index].id};
      rows.steps[step] = {name_of(step, config()), rank_of_stage(index)};
    }
  }
  for (int index = 0; index < std::ssize(config().outputs); ++index) {
    const OutputConfig& output = config().outputs[index];
    rows.steps[{StepKind::output, output.id}] = {output.name, rank_of_output(index), output.uri};
  }
  for (const auto& feed : feeds_) {
    for (const Feed::PlacedOutput& placed : feed->outputs())
      rows.steps[{StepKind::output, placed.config->id}].feeds.insert(feed->id());
  }
  run_.meters->show(std::move(rows));
  for (const auto& feed : feeds_) feed->lane().link_rows();
  for (const auto& detection : detections_) detection->link_rows();
}

}  // namespace camlane::pipeline
