#include "tools/batch/fingerprint.hpp"

#include "pipeline/base/json.hpp"
#include "pipeline/batch_stage.hpp"
#include "stages/sources/path_source.hpp"
#include "tools/batch/digest.hpp"
#include "tools/batch/input.hpp"

namespace camlane::tools {
namespace {

/// By its contents if it is small, so that a fresh checkout or another machine's copy is the same file.
std::string version_of(const fs::path& file) {
  constexpr std::uintmax_t kLargestRead = 64'000'000;
  std::error_code error;
  if (fs::file_size(file, error) > kLargestRead || error) return stamp_of(file);
  return digest_of(bytes_of_file(file));
}

/// A folder is one of pictures, or a camera of a recording.
std::string version_of_video(const fs::path& path) {
  if (std::error_code error; !fs::is_directory(path, error)) return version_of(path);
  std::string sizes;
  for (const auto& [name, size] : contents_of_run(path).sizes) sizes += fmt::format("{} {}\n", name, size);
  return digest_of(sizes);
}

/// Of all its Python files, since its modules import each other.
std::string version_of_package(const fs::path& folder) {
  std::map<std::string, std::string> versions;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path& file = entry.path();
    // Editors leave hidden ones.
    if (file.extension() == ".py" && !file.filename().native().starts_with('.'))
      versions[file.lexically_relative(folder).string()] = version_of(file);
  }
  return digest_of(to_text(Json(versions)));
}

/// Of a detector "module:function" in one of the two places where `python3 -m camlane` looks first.
std::string version_of_module(const std::string& model, const fs::path& config) {
  const std::string module = model.substr(0, model.find(':'));
  if (module == model) return "";
  for (fs::path path : {config.parent_path(), fs::path(".")}) {
    // Python goes through a folder with no __init__.py too.
    for (const std::string& name : split(module, '.')) {
      path /= name;
      if (!stamp_of(path / "__init__.py").empty()) return version_of_package(path);
      if (std::string version = version_of(path.string() + ".py"); !version.empty()) return version;
    }
  }
  return "";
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

Fingerprint fingerprint_of(const Config& config, const Catalog& catalog) {
  Json parts = Json::array();
  std::string videos;
  for (const CameraConfig& camera : config.cameras) {
    parts.push_back(describe_values(camera.params.values(), catalog.cameras));
    const std::string video = version_of_video(stages::path_of_camera(camera));
    parts.push_back(video);
    videos += video;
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
  return {.config = digest_of(to_text(parts)), .other_videos = digest_of(videos)};
}

}  // namespace camlane::tools
