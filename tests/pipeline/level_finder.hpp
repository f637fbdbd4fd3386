#pragma once

#include "tests/pipeline/fakes.hpp"

namespace camlane::tests {

using Batches = std::vector<std::vector<std::string>>;

/// Labels each frame with its level as the tensor's stream read it, so a box shows which pixels it is from.
class LevelFinder final : public BatchStage {
 public:
  LevelFinder(Batches& batches, std::function<void()> on_batch)
      : batches_(batches), on_batch_(std::move(on_batch)) {}

  [[nodiscard]] std::string tensor_text() const override { return "1"; }
  [[nodiscard]] std::size_t tensor_bytes() const override { return 1; }
  void prepare(int /*largest_batch*/, Device& /*device*/, std::shared_ptr<Stream> /*stream*/) override {}

  void enqueue(std::span<const Frame> frames, const Executor& /*on*/) override {
    levels_.clear();
    for (const Frame& frame : frames) levels_.push_back(level_of(frame.view));
  }

  std::vector<std::vector<pipeline::Box>> detect(std::span<const Frame> frames,
                                                 const std::vector<std::string>& feeds) override {
    on_batch_();
    std::vector<std::vector<pipeline::Box>> found;
    batches_.emplace_back();
    for (std::size_t i = 0; i < frames.size(); ++i) {
      batches_.back().push_back(feeds[i] + std::to_string(frames[i].info.number));
      found.push_back({{0, 0, 4, 4, feeds[i] + std::to_string(levels_[i])}});
    }
    return found;
  }

 private:
  Batches& batches_;
  std::function<void()> on_batch_;
  std::vector<int> levels_;
};

/// The stage type "find". `make` is given the stage's name.
inline StageInfo find_stage(const std::function<std::unique_ptr<LevelFinder>(const std::string&)>& make) {
  return {.type = "find",
          .summary = "",
          .params = {param::number("every", &BatchParams::every, 1, 100, ""),
                     param::number("batch", &BatchParams::batch, 1, 100, "")},
          .make_batched = [make](const StageSetup& setup) { return make(setup.name); }};
}

}  // namespace camlane::tests
