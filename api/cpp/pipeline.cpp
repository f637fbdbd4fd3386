#include "api/cpp/app_source.hpp"
#include "api/cpp/images.hpp"
#include "api/cpp/own_stage.hpp"
#include "api/cpp/receiver_queue.hpp"
#include "api/session.hpp"

namespace camlane {

using library::with_public_errors;
using pipeline::refuse;

class Receiver::Handle {
 public:
  explicit Handle(std::shared_ptr<library::ReceiverQueue> box) : queue(std::move(box)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { queue->abandon(); }

  std::shared_ptr<library::ReceiverQueue> queue;
};

std::optional<Frame> Receiver::next() { return handle_ ? handle_->queue->next({}) : std::nullopt; }
std::optional<Frame> Receiver::next(std::chrono::milliseconds timeout) {
  return handle_ ? handle_->queue->next(timeout) : std::nullopt;
}
bool Receiver::ended() const { return !handle_ || handle_->queue->ended(); }
std::int64_t Receiver::dropped() const { return handle_ ? handle_->queue->dropped() : 0; }

class Pipeline::Run final : public stages::BuiltInFactory {
 public:
  Run(const std::string& text, const pipeline::fs::path& file, const Options& options) {
    pipeline::Catalog catalog = api::full_catalog();
    for (const StageType& type : options.stages) {
      if (std::any_of(catalog.stages.begin(), catalog.stages.end(),
                      [&](const auto& known) { return known.type == type.name; }))
        refuse("there is a stage type \"{}\" already", type.name);
      catalog.add_stage(library::stage_info_of(type));
    }
    const pipeline::Config config =
        parse_config(text, file, catalog, {.sets = options.set, .overwrite = options.overwrite});
    api::configure_log(config, true);
    const std::shared_ptr<pipeline::Device> device = api::open_device_for(config);
    for (const pipeline::StageConfig& stage : config.stages) {
      const auto lacks_backend = [&](const StageType& type) {
        return type.name == stage.info.type && !(device->is_cuda() ? type.on_gpu : type.on_cpu);
      };
      if (std::any_of(options.stages.begin(), options.stages.end(), lacks_backend))
        refuse("{}: it cannot run on the {} backend; set the config's backend", stage.where,
               device->info().backend);
    }
    session.emplace(
        config, device, *this,
        pipeline::RunOptions{.frames = options.frames > 0 ? std::optional(options.frames) : std::nullopt,
                             .overwrite = options.overwrite});
  }

  ~Run() override { release_receivers(); }

  void release_receivers() const {
    for (const auto& queue : queues) started ? queue->stop_waiting() : queue->abandon();
  }

  library::AppSource& app_source(const std::string& camera) const {
    if (!app_sources_.contains(camera))
      throw Error(fmt::format("there is no camera \"{}\" with the URI app://", camera));
    if (!started) throw Error("the pipeline has not been started");
    return *app_sources_.at(camera);
  }

  std::unique_ptr<pipeline::Source> make_app_source(const pipeline::CameraConfig& camera,
                                                    const pipeline::RunContext& /*context*/) override {
    auto source = std::make_unique<library::AppSource>(camera.params);
    app_sources_[camera.name] = source.get();
    return source;
  }

  std::vector<std::shared_ptr<library::ReceiverQueue>> queues;
  bool planned = false;
  std::atomic<bool> started = false;
  std::optional<api::Session> session;

 private:
  std::map<std::string, library::AppSource*> app_sources_;
};

Pipeline::Pipeline(std::unique_ptr<Run> run) : run_(std::move(run)) {}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

Pipeline Pipeline::load(const std::string& config_path, const Options& options) {
  return with_public_errors([&] {
    return Pipeline(
        std::make_unique<Run>(pipeline::read_text_file(config_path, "config"), config_path, options));
  });
}

Pipeline Pipeline::parse(const std::string& config_yaml, const Options& options) {
  return with_public_errors([&] { return Pipeline(std::make_unique<Run>(config_yaml, "config", options)); });
}

bool Pipeline::on_gpu() const { return run_->session->pipeline().device().is_cuda(); }

Receiver Pipeline::receive(const std::string& stage, const ReceiveOptions& options) {
  return with_public_errors([&] {
    pipeline::Pipeline& inner = run_->session->pipeline();
    if (run_->planned) refuse("ask for receivers before the start");
    if (options.memory == Memory::gpu && !on_gpu()) refuse("frames in GPU memory need the cuda backend");
    if (options.format != PixelFormat::rgba && options.format != PixelFormat::gray)
      refuse("a receiver takes rgba or gray");
    if (options.depth < 1 || options.depth > 1024) refuse("a receiver's depth is from 1 to 1024");
    std::vector<pipeline::Point> points = inner.graph().results_of(stage);
    const auto name_of = [&](pipeline::Point point) { return inner.graph().feeds()[point.feed].name; };
    std::erase_if(points, [&](pipeline::Point point) {
      return !options.camera.empty() && name_of(point) != options.camera;
    });
    if (points.empty()) refuse("no camera \"{}\" comes out of \"{}\"", options.camera, stage);
    const auto& queue = run_->queues.emplace_back(std::make_shared<library::ReceiverQueue>(options));
    for (const pipeline::Point point : points) {
      pipeline::Feed& feed = inner.feed(point.feed);
      feed.attach(queue->add_feed(name_of(point), point.node, feed.is_live()));
    }
    Receiver receiver;
    receiver.handle_ = std::make_shared<Receiver::Handle>(queue);
    return receiver;
  });
}

void Pipeline::start() {
  with_public_errors([&] {
    if (std::exchange(run_->planned, true)) refuse("a pipeline starts once; load it again");
    try {
      run_->session->pipeline().plan();
      run_->session->start();
    } catch (...) {
      run_->release_receivers();
      throw;
    }
    run_->started = true;
  });
}

bool Pipeline::push(const std::string& camera, const Image& image,
                    std::optional<std::chrono::steady_clock::time_point> captured) {
  return with_public_errors([&] {
    if (image.memory != Memory::host) refuse("push takes pictures in host memory");
    return run_->app_source(camera).push(
        library::view_of(image),
        captured ? std::optional(std::chrono::nanoseconds(captured->time_since_epoch()).count())
                 : std::nullopt);
  });
}

void Pipeline::end(const std::string& camera) { run_->app_source(camera).end(); }

bool Pipeline::wait() {
  if (run_->started) run_->session->pipeline().wait();
  return run_->session->pipeline().report().errors.empty();
}

bool Pipeline::stop() {
  run_->session->pipeline().request_stop();
  run_->release_receivers();
  return wait();
}

std::string Pipeline::report() const { return to_json(run_->session->pipeline().report()); }

}  // namespace camlane
