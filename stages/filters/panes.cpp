#include "stages/filters/panes.hpp"

#include "stages/filters/rig_copy.hpp"

namespace camlane::stages {
namespace {

/// A camera's or a join's name counts first, then a stage's, then both together.
int input_named(const std::string& name, const StageSetup& setup) {
  std::vector<std::string> cameras;
  std::vector<std::string> stages;
  std::vector<std::string> both;
  for (const JoinedInput& input : setup.joined) {
    cameras.push_back(configured_name(input.camera, setup.params));
    stages.push_back(configured_name(input.from, setup.params));
    both.push_back(stages.back() + "/" + cameras.back());
  }
  for (const std::vector<std::string>& names : {cameras, stages, both}) {
    if (std::count(names.begin(), names.end(), name) == 1)
      return static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
  }
  if (contains(cameras, name) || contains(stages, name))
    refuse("a pane's input \"{}\" could be several; write one of {}", name, join(both));
  refuse(
      "a pane's input \"{}\" does not reach the mosaic, which reads {}; add its stage, or decode, to "
      "\"from\"",
      name, join(both));
}

}  // namespace

ParamTable pane_params() {
  constexpr int kMost = kernels::kMaxImageSide;
  return {
      param::text("input", &PaneParams::input,
                  "A camera, a join, or a stage in `from`. Where that is not just one input, STAGE/CAMERA.")
          .required(),
      param::number("x", &PaneParams::x, 0, kMost - 1, "The left edge, in pixels."),
      param::number("y", &PaneParams::y, 0, kMost - 1, "The top edge."),
      param::number("width", &PaneParams::width, 1, kMost,
                    "The picture keeps its shape in it, between black bars.")
          .required(),
      param::number("height", &PaneParams::height, 1, kMost, "Likewise.").required()};
}

std::vector<Pane> find_panes(const std::vector<PaneParams>& given, const StageSetup& setup) {
  std::vector<Pane> panes;
  for (const PaneParams& pane : given) {
    const int input = input_named(pane.input, setup);
    // Its boxes could follow it to only one, and a mask would miss the other.
    if (std::any_of(panes.begin(), panes.end(), [&](const Pane& other) { return other.input == input; }))
      refuse("\"{}\" has two panes; for the second, give it a stage of its own in \"from\"", pane.input);
    panes.push_back({input, {pane.x, pane.y, pane.width, pane.height}});
  }
  return panes;
}

}  // namespace camlane::stages
