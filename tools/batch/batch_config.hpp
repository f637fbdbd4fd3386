#pragma once

#include "tools/batch/fingerprint.hpp"
#include "tools/batch/input.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {

/// A batch's config, read once, so that editing the file meanwhile changes nothing. Any thread may call its
/// const functions.
class BatchConfig {
 public:
  /// Refuses a config that suits none of these inputs, and outputs that inputs would fight over.
  BatchConfig(const ConfigFlags& flags, const std::vector<BatchInput>& inputs);

  /// Builds a pipeline with no input, and refuses what every input would fail on.
  void rehearse(const std::shared_ptr<Device>& device);

  /// For what is the same in all inputs' configs.
  [[nodiscard]] const Config& sample() const;
  /// The batch's own. A `log.file` with a relative path is left to each input.
  [[nodiscard]] log::Settings log_settings() const;
  [[nodiscard]] bool has_log_for_each_input() const;
  [[nodiscard]] const Fingerprint& fingerprint(InputKind kind) const { return trials_.at(kind).fingerprint; }
  /// With its relative outputs in `folder`.
  [[nodiscard]] Config for_input(const BatchInput& input, const fs::path& folder) const;

 private:
  /// The config as inputs of one kind have it, or why they cannot.
  struct Trial {
    std::optional<Config> config;
    Fingerprint fingerprint;
    std::string refusal;
  };

  void try_each_kind(const std::function<void(InputKind, Trial&)>& attempt);
  [[nodiscard]] Config parse(const fs::path& folder, const decltype(Overrides::feed_cameras)& feed) const;

  fs::path file_;
  std::string text_;
  Catalog catalog_;
  Overrides overrides_;
  std::map<InputKind, Trial> trials_;
};

}  // namespace camlane::tools
