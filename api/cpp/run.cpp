#include "api/cpp/run.hpp"

#include "api/own/extensions.hpp"
#include "pipeline/base/descriptors.hpp"
#include "pipeline/config/changes.hpp"
#include "pipeline/device/cuda_context.hpp"

namespace camlane::library {
namespace {

namespace log = pipeline::log;
using pipeline::refuse;

static_assert(static_cast<int>(LogLevel::error) == static_cast<int>(log::Level::error),
              "the public levels are the start of the log's own");

/// For the time that the application's thread works for a pipeline.
struct CallerScope {
  log::Scope log;
  pipeline::CudaContextGuard context = {};
};

log::Listener listener_of(const Options& options) {
  if (!options.on_log) return {};
  return [on_log = options.on_log](log::Level level, const std::string& message) {
    on_log(static_cast<LogLevel>(level), message);
  };
}

void attach_receiver(const pipeline::Topology& topology, ReceiverQueue& queue, const std::string& name,
                     const std::string& stage, const std::string& camera) {
  std::vector<pipeline::Point> points = topology.graph().results_of(stage);
  std::erase_if(points, [&](pipeline::Point point) {
    return !camera.empty() && topology.graph().feeds()[point.feed].name != camera;
  });
  if (points.empty()) refuse("no camera \"{}\" comes out of \"{}\"", camera, stage);
  for (const pipeline::Point point : points) {
    pipeline::Feed& feed = *topology.feeds()[point.feed];
    feed.add_guest(name, point.node, [&] { return queue.add_feed(feed.layout().name, feed.is_live()); });
  }
}

}  // namespace

Run::Run(const std::filesystem::path& file, const std::optional<std::string>& text, const Options& options) {
  pipeline::reserve_standard_descriptors();
  const pipeline::Catalog catalog = api::full_catalog({options.stages, options.detectors});
  const pipeline::Overrides overrides = {
      .sets = options.set, .overwrite = options.overwrite, .working_folder = std::filesystem::current_path()};
  pipeline::Config config =
      text ? parse_config(*text, file, catalog, overrides) : load_config(file, catalog, overrides);
  log_ = log::open(api::log_settings_of(config, true), listener_of(options));
  const CallerScope scope = {log::Scope(log_)};
  try {
    open(std::move(config), options);
  } catch (...) {
    close();
    throw;
  }
}

void Run::open(pipeline::Config config, const Options& options) {
  const std::shared_ptr<pipeline::Device> device = api::open_device_for(config);
  pipeline::RunOptions limits = {.overwrite = options.overwrite};
  if (options.frames > 0) limits.frames = options.frames;
  factory_ = std::make_unique<AppFactory>();
  session_ = std::make_unique<api::Session>(std::move(config), device, *factory_, limits);
}

Run::~Run() {
  const CallerScope scope = {log::Scope(log_)};
  try {
    // The application's stages free their memory on the device that they took it on.
    pipeline().device().bind_thread();
  } catch (const std::exception& error) {
    log::debug("{}", error.what());
  }
  close();
}

void Run::close() {
  release_receivers();
  session_.reset();
  factory_.reset();
  log::close(*log_);
}

void Run::release_receivers() const {
  for (const auto& queue : queues_) {
    if (started_) {
      queue->stop_waiting();
    } else {
      queue->abandon();
    }
  }
}

std::shared_ptr<ReceiverQueue> Run::add_receiver(const std::string& stage, const ReceiveOptions& options) {
  constexpr int kDeepest = 1024;
  if (planned_) refuse("ask for receivers before the start");
  if (options.memory == Memory::gpu && !pipeline().device().is_cuda())
    refuse("frames in GPU memory need the cuda backend");
  if (options.format != PixelFormat::rgba && options.format != PixelFormat::gray)
    refuse("a receiver takes rgba or gray");
  if (options.depth < 1 || options.depth > kDeepest) refuse("a receiver's depth is from 1 to {}", kDeepest);
  auto queue = std::make_shared<ReceiverQueue>(options, pipeline().device().info().gpu.value_or(0));
  const std::string name = fmt::format("receiver {}", queues_.size());
  pipeline().add_guests(
      [this, queue, name, stage, camera = options.camera](const pipeline::Topology& topology) {
        try {
          attach_receiver(topology, *queue, name, stage, camera);
        } catch (const pipeline::Refusal& refusal) {
          if (!planned_) throw;
          refuse("a receiver of the program would have nothing to take: {}", refusal.what());
        }
      });
  queues_.push_back(queue);
  return queue;
}

void Run::start() {
  if (planned_) refuse("a pipeline starts once; load it again");
  planned_ = true;
  const CallerScope scope = {log::Scope(log_)};
  try {
    pipeline().plan();
    session_->start();
  } catch (...) {
    release_receivers();
    throw;
  }
  started_ = true;
}

std::shared_ptr<AppSource> Run::app_source(const std::string& camera) const {
  std::shared_ptr<AppSource> source = factory_->find(camera);
  if (!source) refuse("there is no camera \"{}\" with the URI app://", camera);
  if (!started_) refuse("the pipeline has not been started");
  return source;
}

bool Run::push(const std::string& camera, const kernels::ImageView& picture,
               std::optional<pipeline::Nanos> captured, CudaStream stream) {
  const log::Scope scope(log_);
  return app_source(camera)->push(picture, captured, stream);
}

void Run::reload() {
  const CallerScope scope = {log::Scope(log_)};
  session_->control().reload();
}

void Run::set(const std::string& setting) {
  const CallerScope scope = {log::Scope(log_)};
  const pipeline::StageEdit edit = pipeline::parse_edit(setting, pipeline().topology()->config());
  session_->control().edit({edit});
}

std::filesystem::path Run::save_incident(std::optional<double> before_s, std::optional<double> after_s) {
  const log::Scope scope(log_);
  return session_->control().save_incident(before_s, after_s);
}

void Run::request_stop() {
  pipeline().request_stop();
  release_receivers();
}

void Run::wait() const {
  if (started_) pipeline().wait();
  log::flush(*log_);
}

}  // namespace camlane::library
