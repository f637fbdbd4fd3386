#include "api/cpp/app_factory.hpp"

#include "media/uri.hpp"

namespace camlane::library {
namespace {

/// The pipeline's hold on a source, which a thread in `push` may need for longer.
class SharedSource final : public pipeline::Source {
 public:
  explicit SharedSource(std::shared_ptr<AppSource> source) : source_(std::move(source)) {}

  [[nodiscard]] bool is_live() const override { return source_->is_live(); }
  pipeline::SourceInfo probe(const pipeline::Flag& stop) override { return source_->probe(stop); }
  void run(pipeline::SourcePort& port) override { source_->run(port); }

 private:
  std::shared_ptr<AppSource> source_;
};

}  // namespace

std::shared_ptr<AppSource> AppFactory::find(const std::string& camera) const {
  const std::lock_guard lock(mutex_);
  return running_.contains(camera) ? running_.at(camera) : nullptr;
}

std::unique_ptr<pipeline::Source> AppFactory::make_app_source(const pipeline::CameraConfig& camera,
                                                              const pipeline::RunContext& context) {
  const auto source = std::make_shared<AppSource>(camera.name, camera.params, context.device);
  const std::lock_guard lock(mutex_);
  (context.is_change ? pending_ : running_)[camera.name] = source;
  return std::make_unique<SharedSource>(source);
}

void AppFactory::end_change(const pipeline::Config& running, bool is_accepted) {
  BuiltInFactory::end_change(running, is_accepted);
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::shared_ptr<AppSource>> known = std::exchange(pending_, {});
  if (!is_accepted) return;
  known.merge(running_);
  running_.clear();
  for (const pipeline::CameraConfig& camera : running.cameras) {
    if (media::scheme_of(camera.uri) == "app") running_[camera.name] = known.at(camera.name);
  }
}

}  // namespace camlane::library
