#include "kernels/copy/copy.hpp"
#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

/// SplitMix64's mixing step. Unlike the standard distributions, it gives the same on every platform.
std::uint64_t scramble(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15U;
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31);
}

class Crop final : public Stage {
 public:
  explicit Crop(const StageSetup& setup)
      : part_{setup.params.integer("x"), setup.params.integer("y"), setup.params.integer("width"),
              setup.params.integer("height")},
        random_(setup.params.flag("random")),
        seed_(scramble(static_cast<std::uint64_t>(setup.params.number("seed")))) {
    if (random_ && (part_.x != 0 || part_.y != 0))
      refuse("a random crop picks its own x and y; remove them, or random");
  }

  FrameFormat configure(InputFormats inputs) override {
    const Size picture = inputs[0]->image.size();
    if (part_.x + part_.width > picture.width || part_.y + part_.height > picture.height) {
      refuse("a crop of {}x{} at x {}, y {} does not fit in the {} picture", part_.width, part_.height,
             part_.x, part_.y, kernels::to_string(picture));
    }
    return inputs[0]->with_size({part_.width, part_.height});
  }

  void enqueue(const Work& work) override {
    if (!random_) return kernels::crop(work.input(), work.output, part_.x, part_.y, work.on);
    const std::uint64_t draw = scramble(seed_ + work.info.number);
    const auto pick = [](std::uint64_t bits, int slack) {
      return static_cast<int>((bits & 0xFFFFFFFFU) * (slack + 1) >> 32);
    };
    kernels::crop(work.input(), work.output, pick(draw, work.input().width() - part_.width),
                  pick(draw >> 32, work.input().height() - part_.height), work.on);
  }

 private:
  kernels::Rect part_;
  bool random_;
  std::uint64_t seed_;
};

}  // namespace

StageInfo crop_stage() {
  constexpr int kMax = kernels::kMaxImageSide;
  return {
      "crop",
      "Cuts out a rectangle, at a fixed or a random place.",
      {param::integer("x", 0, 0, kMax, "The left edge."), param::integer("y", 0, 0, kMax, "The top edge."),
       param::integer("width", {}, 1, kMax, "The rectangle's width.").required(),
       param::integer("height", {}, 1, kMax, "The rectangle's height.").required(),
       param::boolean("random", false, "Picks a new place for each frame."),
       param::integer("seed", 0, 0, 9e15,
                      "With the frame's number it decides the random place, on every backend alike.")},
      make_stage<Crop>};
}

}  // namespace camlane::stages
