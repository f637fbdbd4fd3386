#include "kernels/orient/orient.hpp"
#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

enum class Direction { horizontal, vertical, both };

struct FlipParams {
  Direction direction = Direction::horizontal;
};

class Flip final : public Stage {
 public:
  explicit Flip(const StageSetup& setup) : params_(setup.params.get<FlipParams>()) {}

  void enqueue(const Work& work) override {
    const kernels::Orientation mirrors = {.mirror_x = params_.direction != Direction::vertical,
                                          .mirror_y = params_.direction != Direction::horizontal};
    kernels::orient(work.input(), work.output, mirrors, work.on);
  }

 private:
  FlipParams params_;
};

}  // namespace

StageInfo flip_stage() {
  return {.type = "flip",
          .summary = "Mirrors the picture.",
          .params = {param::choice("direction", &FlipParams::direction,
                                   {{"horizontal", Direction::horizontal},
                                    {"vertical", Direction::vertical},
                                    {"both", Direction::both}},
                                   "horizontal swaps left and right.")},
          .make = make_stage<Flip>,
          .is_pure = true};
}

}  // namespace camlane::stages
