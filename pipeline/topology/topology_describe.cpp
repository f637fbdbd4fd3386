#include "pipeline/base/errors.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/plan/step_names.hpp"
#include "pipeline/topology/topology.hpp"

namespace camlane::pipeline {
namespace {

std::vector<std::string> cells_of(const Plan::Value& value) {
  constexpr std::array<const char*, 3> kMemories = {"host", "pinned", "GPU"};
  const ImageFormat& image = value.format->image;
  if (image.width == 0) return {"passes through"};
  std::string pixels = fmt::format("{} {}", kernels::to_string(image.size()), kernels::name_of(image.pixel));
  if (kernels::is_yuv(image.pixel))
    pixels +=
        fmt::format(" {} {}", kernels::name_of(image.color.matrix), kernels::name_of(image.color.range));
  if (value.buffers == 0) return {pixels, "the decoder's memory"};
  return {pixels, fmt::format("{} x {} {}", value.buffers,
                              format_bytes(static_cast<double>(kernels::layout_bytes(image))),
                              kMemories.at(static_cast<std::size_t>(value.memory)))};
}

std::string heading_of(const Feed& feed, const Config& config) {
  const FeedLayout& layout = feed.layout();
  if (layout.kind == FeedKind::join) {
    std::vector<std::string> sources;
    for (const JoinedInput& input : layout.joined_names) sources.push_back(input.camera + "/" + input.from);
    return fmt::format("join \"{}\" of {}", layout.name, join(sources));
  }
  if (layout.detected_by)
    return fmt::format("{}, from \"{}\" on", layout.title, config.stages[*layout.detected_by].name);
  const SourceInfo& info = feed.input().camera->info();
  std::vector<std::string> traits = {feed.is_live() ? "live" : "not live"};
  if (info.fps > 0) traits.push_back(fmt::format("{:.5g} fps", info.fps));
  if (info.duration > 0) traits.push_back(fmt::format("{:.1f} s", to_seconds(info.duration)));
  if (info.format && !info.format_is_certain) traits.emplace_back("as declared");
  return fmt::format("camera \"{}\": {} ({})", layout.name, redact(config.cameras[layout.index].uri),
                     join(traits));
}

/// Empty for a stage that reads the one before it, as most do.
std::string detour_of(int stage, const Config& config) {
  const std::vector<std::string>& from = config.stages[stage].from;
  const std::string before = stage == 0 ? kDecode : config.stages[stage - 1].name;
  return from.size() != 1 || from[0] == before ? "" : " from " + from[0];
}

std::string steps_of(const Feed& feed, const Config& config, Streams& streams) {
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](std::vector<std::string> row, const std::vector<std::string>& more) {
    row.insert(row.end(), more.begin(), more.end());
    rows.push_back(row);
  };
  const std::vector<std::string> unknown = {"size unknown"};
  const std::optional<Plan>& plan = feed.lane().planned();
  if (const auto& camera = feed.input().camera)
    add_row({kDecode, camera->info().decoder, "thread"}, plan ? cells_of(plan->values[0]) : unknown);
  if (const auto& detection = feed.input().detection) {
    const int number = feed.layout().detected_by.value();
    const StageConfig& stage = config.stages[number];
    const StepId tensor = {StepKind::tensor, stage.id};
    add_row(
        {name_of(tensor, config), "tensor (planned in)", fmt::format("stream {}", streams.of(tensor).number)},
        {detection->tensor_text(),
         format_bytes(static_cast<double>(detection->bytes())) + " for all its cameras"});
    add_row({stage.name, stage.info.type + detour_of(number, config), "thread"}, {"passes through"});
  }
  if (plan) {
    for (const Plan::Step& step : plan->steps) {
      const bool is_planned_in = step.stage && !step.is_configured();
      const std::string detour = step.is_configured() ? detour_of(step.id.number, config) : "";
      add_row({name_of(step.id, config), step.type + (is_planned_in ? " (planned in)" : detour),
               fmt::format("stream {}", streams.of(step.id).number)},
              cells_of(plan->values[step.output]));
    }
  } else {
    for (const FeedLayout::StageNode& node : feed.layout().nodes)
      add_row({config.stages[node.stage].name, config.stages[node.stage].info.type, ""}, unknown);
  }
  for (const Feed::PlacedOutput& placed : feed.outputs()) {
    const OutputConfig& entry = *placed.config;
    add_row({entry.name, "from " + entry.from, "thread"}, {redact(entry.uri)});
  }
  constexpr int kTextColumns = 5;
  return format_table(rows, kTextColumns);
}

}  // namespace

std::string Topology::describe() const {
  const DeviceInfo& device = run_.device->info();
  std::string text = fmt::format("backend: {} on {}\n", device.backend, device.name);
  for (const auto& feed : feeds_) {
    text += "\n" + heading_of(*feed, config()) + "\n" + steps_of(*feed, config(), run_.streams);
    for (const std::string& note : feed->lane().notes()) text += "  " + note + "\n";
  }
  const auto amount = [&](Memory memory) { return format_bytes(static_cast<double>(bytes_in(memory))); };
  if (!device.has_own_memory) return text + fmt::format("\nmemory for frames: {}\n", amount(Memory::host));
  return text + fmt::format("\nmemory for frames: {} on the GPU, {} pinned\n", amount(Memory::device),
                            amount(Memory::pinned));
}

}  // namespace camlane::pipeline
