#pragma once

#include "pipeline/factory.hpp"

namespace camlane::library {

/// The app:// camera: the application's threads deliver, and its own only watches for silence.
class AppSource final : public pipeline::Source {
 public:
  explicit AppSource(pipeline::Params params) : params_(std::move(params)) {}

  [[nodiscard]] bool is_live() const override { return !params_.has("live") || params_.flag("live"); }
  pipeline::SourceInfo probe() override { return {.format_is_certain = false, .fps = fps()}; }
  void run(pipeline::SourcePort& port) override;

  bool push(const kernels::ImageView& picture, std::optional<pipeline::Nanos> captured);
  void end() { ended_.raise(); }

 private:
  [[nodiscard]] double fps() const { return params_.number_or("fps", pipeline::kDefaultFps); }

  pipeline::Params params_;
  pipeline::Flag running_;
  pipeline::Flag ended_;
  std::mutex mutex_;
  pipeline::SourcePort* port_ = nullptr;
  std::int64_t number_ = 0;
  pipeline::Nanos last_push_ = 0;
  pipeline::Nanos last_time_ = -1;
  std::optional<pipeline::Nanos> origin_;
};

}  // namespace camlane::library
