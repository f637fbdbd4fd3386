#include "kernels/adjust/adjust.hpp"

#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

struct AdjustParams {
  std::vector<double> gain = {1};
  double gamma = 1;
  double saturation = 1;
};

class Adjust final : public Stage {
 public:
  explicit Adjust(const StageSetup& setup) {
    const auto& params = setup.params.get<AdjustParams>();
    const std::size_t gains = params.gain.size();
    if (gains != 1 && gains != 3) refuse("\"gain\" has {} values; give one, or [r, g, b]", gains);
    for (std::size_t c = 0; c < 3; ++c) adjustment_.gain[c] = static_cast<float>(params.gain[c % gains]);
    adjustment_.gamma = static_cast<float>(params.gamma);
    adjustment_.saturation = static_cast<float>(params.saturation);
  }

  void enqueue(const Work& work) override {
    kernels::adjust(work.input(), work.output, adjustment_, work.on);
  }

 private:
  kernels::Adjustment adjustment_;
};

}  // namespace

StageInfo adjust_stage() {
  return {.type = "adjust",
          .summary =
              "Changes brightness and colour: a level becomes 255 * min(1, gain * level / 255)^(1 / gamma), "
              "and saturation comes last.",
          .params = {param::numbers("gain", &AdjustParams::gain, 0, 100,
                                    "One number, or [r, g, b] for a white balance."),
                     param::number("gamma", &AdjustParams::gamma, 0.1, 10, "Over 1 brightens the shadows."),
                     param::number("saturation", &AdjustParams::saturation, 0, 10,
                                   "0 is grey, and over 1 is more vivid.")},
          .make = make_stage<Adjust>,
          .is_pure = true,
          .boxes = BoxHandling::keeps};
}

}  // namespace camlane::stages
