// The public classes, which hand each call on and let only `Error` out.

#include "api/cpp/images.hpp"
#include "api/cpp/run.hpp"

namespace camlane {

using library::with_public_errors;

namespace {

/// No longer than can be added to the clock.
pipeline::Nanos nanos_of(std::chrono::milliseconds timeout) {
  return std::chrono::nanoseconds(std::min<std::chrono::milliseconds>(timeout, std::chrono::hours(24 * 365)))
      .count();
}

}  // namespace

class Receiver::Handle {
 public:
  explicit Handle(std::shared_ptr<library::ReceiverQueue> frames) : queue(std::move(frames)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { queue->abandon(); }

  std::shared_ptr<library::ReceiverQueue> queue;
};

std::optional<Frame> Receiver::next() { return handle_ ? handle_->queue->next({}) : std::nullopt; }
std::optional<Frame> Receiver::next(std::chrono::milliseconds timeout) {
  return handle_ ? handle_->queue->next(nanos_of(timeout)) : std::nullopt;
}
bool Receiver::ended() const { return !handle_ || handle_->queue->ended(); }
std::int64_t Receiver::dropped() const { return handle_ ? handle_->queue->dropped() : 0; }
std::optional<FullCamera> Receiver::full_camera() const {
  return handle_ ? handle_->queue->full_camera() : std::nullopt;
}

class Pipeline::Run final : public library::Run {
 public:
  using library::Run::Run;
};

Pipeline::Pipeline(std::unique_ptr<Run> run) : run_(std::move(run)) {}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

Pipeline Pipeline::load(const std::string& config_path, const Options& options) {
  return with_public_errors(
      [&] { return Pipeline(std::make_unique<Run>(config_path, std::nullopt, options)); });
}

Pipeline Pipeline::parse(const std::string& config_yaml, const Options& options) {
  return with_public_errors([&] { return Pipeline(std::make_unique<Run>("config", config_yaml, options)); });
}

bool Pipeline::on_gpu() const { return run_->pipeline().device().is_cuda(); }

std::optional<int> Pipeline::gpu() const { return run_->pipeline().device().info().gpu; }

Receiver Pipeline::receive(const std::string& stage, const ReceiveOptions& options) {
  return with_public_errors([&] {
    Receiver receiver;
    receiver.handle_ = std::make_shared<Receiver::Handle>(run_->add_receiver(stage, options));
    return receiver;
  });
}

void Pipeline::start() {
  with_public_errors([&] { run_->start(); });
}

bool Pipeline::push(const std::string& camera, const Image& image,
                    std::optional<std::chrono::steady_clock::time_point> captured, CudaStream stream) {
  if (image.memory == Memory::gpu && !on_gpu()) throw Error("pictures in GPU memory need the cuda backend");
  std::optional<pipeline::Nanos> moment;
  if (captured) moment = std::chrono::nanoseconds(captured->time_since_epoch()).count();
  return with_public_errors([&] { return run_->push(camera, library::view_of(image), moment, stream); });
}

bool Pipeline::wait_for_room(const std::string& camera, std::chrono::milliseconds timeout) {
  return with_public_errors([&] { return run_->wait_for_room(camera, nanos_of(timeout)); });
}

void Pipeline::end(const std::string& camera) {
  with_public_errors([&] { run_->end(camera); });
}

void Pipeline::reload() {
  with_public_errors([&] { run_->reload(); });
}

void Pipeline::set(const std::string& setting) {
  with_public_errors([&] { run_->set(setting); });
}

std::string Pipeline::save_incident(std::optional<double> before_s, std::optional<double> after_s) {
  return with_public_errors([&] { return run_->save_incident(before_s, after_s).string(); });
}

bool Pipeline::wait() {
  run_->wait();
  return run_->pipeline().report().errors.empty();
}

bool Pipeline::stop() {
  run_->request_stop();
  return wait();
}

void Pipeline::request_stop() { run_->request_stop(); }

bool Pipeline::wait_for(std::chrono::milliseconds timeout) { return run_->wait_for(nanos_of(timeout)); }

std::chrono::nanoseconds Pipeline::idle_for() const {
  return std::chrono::nanoseconds(run_->pipeline().meters().activity().idle_for());
}

std::string Pipeline::report() const { return to_json(run_->pipeline().report()); }

}  // namespace camlane
