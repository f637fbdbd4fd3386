#include "tools/batch/fingerprint.hpp"

#include <fstream>
#include <sstream>

#include "media/uri.hpp"
#include "pipeline/base/json.hpp"
#include "pipeline/batch_stage.hpp"
#include "tools/batch/digest.hpp"
#include "tools/batch/input.hpp"

namespace camlane::tools {
namespace {

/// By its contents if it is small, so that a fresh checkout or another machine's copy is the same file.
std::string version_of(const fs::path& file) {
  constexpr std::uintmax_t kLargestRead = 64'000'000;
  std::error_code error;
  if (fs::file_size(file, error) > kLargestRead || error) return stamp_of(file);
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return digest_of(bytes.str());
}

/// Of a detector "module:function" in one of the two places where `python3 -m camlane` looks first.
std::string version_of_module(const std::string& model, const fs::path& config) {
  std::string module = model.substr(0, model.find(':'));
  if (module == model) return "";
  replace_all(module, ".", "/");
  const std::string beside_config = version_of(config.parent_path() / (module + ".py"));
  return beside_config.empty() ? version_of(module + ".py") : beside_config;
}

Json describe_values(const ParamValues& values, const ParamTable& table) {
  Json described = Json::object();
  for (const auto& [key, value] : values) {
    const ParamSpec* spec = find_param(table, key);
    if (spec != nullptr && spec->kind == ParamSpec::Kind::path && !spec->is_written) {
      described[key] = version_of(std::get<std::string>(value));
    } else if (key != "overwrite") {
      described[key] = std::visit([](const auto& held) { return Json(held); }, value);
    }
  }
  return described;
}

}  // namespace

std::string fingerprint_of(const Config& config, const Catalog& catalog) {
  Json parts = Json::array();
  for (const CameraConfig& camera : config.cameras) {
    parts.push_back(describe_values(camera.params.values(), catalog.cameras));
    parts.push_back(version_of(resolve_path(camera.folder, media::path_of(camera.uri))));
  }
  for (const StageConfig& stage : config.stages) {
    parts.push_back(describe_values(stage.params.values(), stage.info.params));
    if (stage.params.has<BatchParams>())
      parts.push_back(version_of_module(stage.params.get<BatchParams>().model, config.file));
    for (const auto& [camera, params] : stage.per_camera)
      parts.push_back({{camera, describe_values(params.values(), stage.info.params)}});
  }
  for (const OutputConfig& output : config.outputs)
    parts.push_back(describe_values(output.params.values(), catalog.outputs));
  for (const auto& [section, values] : config.section_values) {
    if (section != "log" && section != "decode") parts.push_back({{section, describe_values(values, {})}});
  }
  for (const std::string& plugin : config.plugins)
    parts.push_back({plugin, version_of(resolve_path(config.file.parent_path(), plugin))});
  return digest_of(to_text(parts));
}

}  // namespace camlane::tools
