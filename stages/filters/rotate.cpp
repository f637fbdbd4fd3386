#include "kernels/orient/orient.hpp"
#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

struct RotateParams {
  kernels::Orientation turn;
};

class Rotate final : public Stage {
 public:
  explicit Rotate(const StageSetup& setup) : turn_(setup.params.get<RotateParams>().turn) {}

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    FrameFormat format = inputs[0]->with_size(turn_.applied_to(inputs[0]->image.size()));
    format.pixel_shape = turn_.applied_to(format.pixel_shape);
    return format;
  }

  [[nodiscard]] Placement placement_of(const Work& work, int /*input*/) const override {
    const kernels::Rect all = whole(work.output.format.size());
    return {.from = all, .to = all, .turn = turn_};
  }

  void enqueue(const Work& work) override { kernels::orient(work.input(), work.output, turn_, work.on); }

 private:
  kernels::Orientation turn_;
};

}  // namespace

StageInfo rotate_stage() {
  return {.type = "rotate",
          .summary = "Turns the picture.",
          .params = {param::choice("degrees", &RotateParams::turn,
                                   {{"90", {.transpose = true, .mirror_x = true}},
                                    {"180", {.mirror_x = true, .mirror_y = true}},
                                    {"270", {.transpose = true, .mirror_y = true}}},
                                   "Clockwise: 270 is a quarter turn to the left.")
                         .required()},
          .make = make_stage<Rotate>,
          .is_pure = true,
          .boxes = BoxHandling::moves};
}

}  // namespace camlane::stages
