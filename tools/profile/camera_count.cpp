#include "tools/profile/camera_count.hpp"

#include "media/uri.hpp"
#include "pipeline/plan/graph.hpp"
#include "stages/filters/rig_copy.hpp"

namespace camlane::tools {
namespace {

bool is_for_its_own_cameras(const StageConfig& stage) {
  return stage.info.has_fixed_inputs && stage.info.has_fixed_inputs(stage.params);
}

/// The original is copy 1.
std::string copy_suffix(int copy) { return fmt::format("#{}", copy); }

/// Of the stages and the outputs.
std::vector<std::vector<std::string>*> camera_lists_in(Config& config, bool with_joins) {
  std::vector<std::vector<std::string>*> lists;
  for (StageConfig& stage : config.stages) {
    if (stage.cameras && (with_joins || !stage.info.joins)) lists.push_back(&*stage.cameras);
  }
  for (OutputConfig& output : config.outputs) {
    if (output.cameras) lists.push_back(&*output.cameras);
  }
  return lists;
}

/// Gives the copy of a camera's or a join's feed what the original has.
void treat_as_original(Config& config, const std::string& original, const std::string& copy,
                       bool with_joins) {
  for (StageConfig& stage : config.stages) {
    if (stage.info.joins || stage.info.make_batched) continue;
    Params params = stage.params_for(original);
    params.edit<stages::RigCopy>().suffix = copy.substr(original.size());
    stage.per_camera[copy] = std::move(params);
  }
  for (std::vector<std::string>* list : camera_lists_in(config, with_joins)) {
    if (contains(*list, original)) list->push_back(copy);
  }
}

void drop_cameras(Config& config, int count) {
  for (; std::ssize(config.cameras) > count; config.cameras.pop_back()) {
    for (std::vector<std::string>* list : camera_lists_in(config, true))
      std::erase(*list, config.cameras.back().name);
  }
}

void repeat_cameras(Config& config, int count, bool into_the_same_joins) {
  const int own = static_cast<int>(config.cameras.size());
  for (int i = own; i < count; ++i) {
    CameraConfig camera = config.cameras[i % own];
    const std::string original = camera.name;
    camera.name += copy_suffix(i / own + 1);
    treat_as_original(config, original, camera.name, into_the_same_joins);
    config.cameras.push_back(std::move(camera));
  }
  // Nothing is served, but no two feeds may ask for one address.
  for (OutputConfig& output : config.outputs) {
    if (media::scheme_of(output.uri) == "rtsp" && output.uri.find("{camera}") == std::string::npos)
      output.uri += "/{camera}";
  }
}

/// A join with no `cameras` would take in the other rigs' too.
void list_members_of_joins(Config& config) {
  const Graph graph(config);
  for (const FeedLayout& feed : graph.feeds()) {
    if (feed.kind != FeedKind::join) continue;
    std::vector<std::string>& members = config.stages[feed.nodes[0].stage].cameras.emplace();
    for (const JoinedInput& input : feed.joined_names) {
      if (!contains(members, input.camera)) members.push_back(input.camera);
    }
  }
}

/// What a join leaves out passes through it, from the last stage in its `from`. So a join's copies stand in a
/// row, and all the rigs' results come out of the last.
void repeat_joins(Config& config, int rigs) {
  std::map<std::string, std::string> last_copies;
  const auto read_last_copy = [&](std::string& from) {
    if (last_copies.contains(from)) from = last_copies.at(from);
  };
  for (StageConfig stage : std::exchange(config.stages, {})) {
    std::for_each(stage.from.begin(), stage.from.end(), read_last_copy);
    config.stages.push_back(stage);
    for (int rig = 2; stage.info.joins && rig <= rigs; ++rig) {
      const std::string suffix = copy_suffix(rig);
      StageConfig copy = stage;
      copy.name += suffix;
      copy.from.back() = config.stages.back().name;
      for (std::string& member : *copy.cameras) member += suffix;
      copy.params.edit<stages::RigCopy>().suffix = suffix;
      last_copies[stage.name] = copy.name;
      config.stages.push_back(std::move(copy));
    }
  }
  for (OutputConfig& output : config.outputs) read_last_copy(output.from);
  for (const auto& [name, last_copy] : last_copies) {
    for (int rig = 2; rig <= rigs; ++rig) treat_as_original(config, name, name + copy_suffix(rig), false);
  }
}

}  // namespace

int cameras_in_rig(const Config& config) {
  const bool is_rig = std::any_of(config.stages.begin(), config.stages.end(), is_for_its_own_cameras);
  return is_rig ? static_cast<int>(config.cameras.size()) : 1;
}

void set_camera_count(Config& config, int count, std::vector<std::string>& notes) {
  const int own = static_cast<int>(config.cameras.size());
  if (count == own) return;
  const auto fixed = std::find_if(config.stages.begin(), config.stages.end(), is_for_its_own_cameras);
  if (fixed == config.stages.end()) {
    if (count > own) {
      repeat_cameras(config, count, true);
    } else {
      drop_cameras(config, count);
    }
    return;
  }
  if (count < own)
    refuse("--cameras {}: the stage \"{}\" is set up for the config's {}", count, fixed->name, own);
  const int rigs = (count + own - 1) / own;
  notes.push_back(fmt::format(
      "\"{}\" is set up for the config's {} cameras, so they are repeated as {} whole rigs{}", fixed->name,
      own, rigs, count % own == 0 ? "" : fmt::format(": {} in place of {}", rigs * own, count)));
  list_members_of_joins(config);
  repeat_cameras(config, rigs * own, false);
  repeat_joins(config, rigs);
}

}  // namespace camlane::tools
