#pragma once

#include "api/cpp/app_source.hpp"
#include "stages/built_ins.hpp"

namespace camlane::library {

/// Makes app:// cameras too, and finds them for the application's threads.
class AppFactory final : public stages::BuiltInFactory {
 public:
  /// The running config's camera of that name, or null. Any thread may ask.
  [[nodiscard]] std::shared_ptr<AppSource> find(const std::string& camera) const;
  void end_change(const pipeline::Config& running, bool is_accepted) override;

 private:
  std::unique_ptr<pipeline::Source> make_app_source(const pipeline::CameraConfig& camera,
                                                    const pipeline::RunContext& context) override;

  mutable std::mutex mutex_;
  // By camera.
  std::map<std::string, std::shared_ptr<AppSource>> running_;
  std::map<std::string, std::shared_ptr<AppSource>> pending_;
};

}  // namespace camlane::library
