#include "kernels/orient/orient.hpp"
#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

class Flip final : public Stage {
 public:
  explicit Flip(const StageSetup& setup)
      : mirrors_{.mirror_x = setup.params.text("direction") != "vertical",
                 .mirror_y = setup.params.text("direction") != "horizontal"} {}

  void enqueue(const Work& work) override { kernels::orient(work.input(), work.output, mirrors_, work.on); }

 private:
  kernels::Orientation mirrors_;
};

}  // namespace

StageInfo flip_stage() {
  return {
      "flip",
      "Mirrors the picture.",
      {param::choice("direction", {"horizontal", "vertical", "both"}, "horizontal swaps left and right.")},
      make_stage<Flip>};
}

}  // namespace camlane::stages
