#pragma once

#include "pipeline/stage.hpp"
#include "stages/common.hpp"

namespace camlane::stages {

struct PaneParams {
  std::string input;
  int x = 0;
  int y = 0;
  int width = 1;
  int height = 1;
};

ParamTable pane_params();

/// The part of a mosaic that shows one of its inputs.
struct Pane {
  int input;
  kernels::Rect cell;
};

/// Refuses a name that fits no input or several, and an input with two panes.
std::vector<Pane> find_panes(const std::vector<PaneParams>& given, const StageSetup& setup);

}  // namespace camlane::stages
