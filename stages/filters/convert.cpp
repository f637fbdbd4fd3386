#include "kernels/convert/convert.hpp"

#include "kernels/resize/resize.hpp"
#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

class Rgba final : public Stage {
 public:
  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    return inputs[0]->with_pixel(PixelFormat::rgba);
  }
  void enqueue(const Work& work) override { kernels::to_rgba(work.input(), work.output, work.on); }
};

class Gray final : public Stage {
 public:
  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    return inputs[0]->with_pixel(PixelFormat::gray);
  }
  void enqueue(const Work& work) override { kernels::to_gray(work.input(), work.output, work.on); }
};

class Converter final : public Stage {
 public:
  Converter(const FrameFormat& source, const FrameFormat& target) : target_(target) {
    if (source.orientation != target.orientation) turn_ = source.orientation;
  }

  void enqueue(const Work& work) override {
    const ImageView& in = work.input();
    if (turn_) return kernels::orient(in, work.output, *turn_, work.on);
    if (in.format.pixel == target_.image.pixel)
      return kernels::resize(in, work.output, kernels::ResizeFilter::area, work.on);
    if (target_.image.pixel == PixelFormat::rgba) return kernels::to_rgba(in, work.output, work.on);
    if (work.output.is_gray()) return kernels::to_gray(in, work.output, work.on);
    kernels::to_yuv420(in, work.output, work.on);
  }

 private:
  FrameFormat target_;
  std::optional<kernels::Orientation> turn_;
};

}  // namespace

StageInfo rgba_stage() {
  return {.type = "rgba",
          .summary = "Converts any picture to RGBA, by its colour matrix and range.",
          .params = {},
          .make = make_stage<Rgba>,
          .accepts = {}};
}

StageInfo gray_stage() {
  return {.type = "gray",
          .summary = "Keeps only the brightness: one channel from here on.",
          .params = {},
          .make = make_stage<Gray>,
          .accepts = kRgbaOnly};
}

std::unique_ptr<Stage> make_converter(const FrameFormat& source, const FrameFormat& target) {
  return std::make_unique<Converter>(source, target);
}

}  // namespace camlane::stages
