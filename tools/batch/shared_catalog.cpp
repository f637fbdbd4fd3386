#include "tools/batch/shared_catalog.hpp"

#include <mutex>

#include "pipeline/batch_stage.hpp"

namespace camlane::tools {
namespace {

class TurnTakingStage final : public BatchStage {
 public:
  TurnTakingStage(std::unique_ptr<BatchStage> stage, std::shared_ptr<std::mutex> turn)
      : stage_(std::move(stage)), turn_(std::move(turn)) {}

  [[nodiscard]] std::string tensor_text() const override { return stage_->tensor_text(); }
  [[nodiscard]] std::size_t tensor_bytes() const override { return stage_->tensor_bytes(); }

  void prepare(int largest_batch, Device& device, std::shared_ptr<Stream> stream) override {
    stage_->prepare(largest_batch, device, std::move(stream));
  }

  void enqueue(std::span<const Frame> frames, const Executor& on) override { stage_->enqueue(frames, on); }

  std::vector<std::vector<pipeline::Box>> detect(std::span<const Frame> frames,
                                                 const std::vector<std::string>& feeds) override {
    const std::lock_guard lock(*turn_);
    return stage_->detect(frames, feeds);
  }

 private:
  std::unique_ptr<BatchStage> stage_;
  std::shared_ptr<std::mutex> turn_;
};

struct DetectorTurns {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<std::mutex>> by_model;

  std::shared_ptr<std::mutex> of(const std::string& model) {
    const std::lock_guard lock(mutex);
    return by_model.try_emplace(model, std::make_shared<std::mutex>()).first->second;
  }
};

std::vector<StageInfo> taking_turns(std::vector<StageInfo> stages) {
  const auto turns = std::make_shared<DetectorTurns>();
  for (StageInfo& stage : stages) {
    if (!stage.make_batched) continue;
    stage.make_batched = [make = stage.make_batched, turns](const StageSetup& setup) {
      return std::make_unique<TurnTakingStage>(make(setup), turns->of(setup.params.get<BatchParams>().model));
    };
  }
  return stages;
}

struct LoadedPlugins {
  std::mutex mutex;
  std::optional<std::vector<StageInfo>> stages;
};

}  // namespace

Catalog shared_among_runs(Catalog catalog) {
  Catalog shared = catalog;
  shared.stages = taking_turns(catalog.stages);
  shared.add_plugins = [plain = std::move(catalog), loaded = std::make_shared<LoadedPlugins>()](
                           const std::vector<PluginConfig>& plugins, Catalog& extended) {
    const std::lock_guard lock(loaded->mutex);
    if (!loaded->stages) {
      Catalog with_plugins = plain;
      plain.add_plugins(plugins, with_plugins);
      loaded->stages = taking_turns(std::move(with_plugins.stages));
    }
    extended.stages = *loaded->stages;
  };
  return shared;
}

}  // namespace camlane::tools
