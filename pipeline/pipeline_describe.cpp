#include "pipeline/base/errors.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/run/camera.hpp"
#include "pipeline/run/lane.hpp"

namespace camlane::pipeline {
namespace {

std::vector<std::string> cells_of(const Plan::Value& value) {
  constexpr std::array<const char*, 3> kMemories = {"host", "pinned", "GPU"};
  const ImageFormat& image = value.format->image;
  if (image.width == 0) return {"passes through"};
  std::string pixels = fmt::format("{} {}", kernels::to_string(image.size()), kernels::name_of(image.pixel));
  if (kernels::is_yuv(image.pixel))
    pixels += fmt::format(" {} {}", kernels::name_of(image.color.matrix),
                          image.color.range == kernels::Range::full ? "full" : "limited");
  if (value.buffers == 0) return {pixels, "the decoder's memory"};
  return {pixels, fmt::format("{} x {} {}", value.buffers,
                              format_bytes(static_cast<double>(kernels::layout_bytes(image))),
                              kMemories.at(static_cast<std::size_t>(value.memory)))};
}

}  // namespace

std::string Pipeline::describe() const {
  std::string text = fmt::format("backend: {} on {}\n", device_->info().backend, device_->info().name);
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Feed& feed = graph_.feeds()[index];
    const std::optional<Plan>& plan = lanes_[index]->planned();
    std::vector<std::vector<std::string>> rows;
    const auto add_row = [&](std::vector<std::string> row, const std::vector<std::string>& more) {
      row.insert(row.end(), more.begin(), more.end());
      rows.push_back(row);
    };
    const std::vector<std::string> unknown = {"size unknown"};
    if (feed.is_join()) {
      std::vector<std::string> sources;
      for (const JoinedInput& input : feed.joined_names) sources.push_back(input.camera + "/" + input.from);
      text += fmt::format("\njoin \"{}\" of {}\n", feed.name, join(sources));
    } else {
      const SourceInfo& info = cameras_[index]->info();
      text += fmt::format("\ncamera \"{}\": {} ({}{}{}{})\n", feed.name, redact(config_.cameras[index].uri),
                          is_live(static_cast<int>(index)) ? "live" : "not live",
                          info.fps > 0 ? fmt::format(", {:.5g} fps", info.fps) : "",
                          info.duration > 0 ? fmt::format(", {:.1f} s", to_seconds(info.duration)) : "",
                          info.format && !info.format_is_certain ? ", as declared" : "");
      add_row({kDecode, info.decoder, "thread"}, plan ? cells_of(plan->values[0]) : unknown);
    }
    for (const Plan::Step& step : plan ? plan->steps : std::vector<Plan::Step>()) {
      add_row({step.name, step.type + (step.is_configured || !step.stage ? "" : " (planned in)"),
               fmt::format("stream {}", streams_->of(step.name).number)},
              cells_of(plan->values[step.output]));
    }
    for (const Feed::StageNode& node : plan ? std::vector<Feed::StageNode>() : feed.nodes) {
      add_row({config_.stages[node.stage].name, config_.stages[node.stage].info.type, ""}, unknown);
    }
    for (const PlacedOutput& placed : outputs_) {
      if (placed.feed == static_cast<int>(index))
        add_row({placed.config->name, "from " + placed.config->from, "thread"}, {redact(placed.config->uri)});
    }
    text += format_table(rows, 5);
    for (const std::string& note : lanes_[index]->notes()) text += "  " + note + "\n";
  }
  const auto amount = [&](Memory memory) { return format_bytes(static_cast<double>(bytes_in(memory))); };
  if (!device_->info().has_own_memory)
    return text + fmt::format("\nmemory for frames: {}\n", amount(Memory::host));
  return text + fmt::format("\nmemory for frames: {} on the GPU, {} pinned\n", amount(Memory::device),
                            amount(Memory::pinned));
}

}  // namespace camlane::pipeline
