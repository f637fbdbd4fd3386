#include "kernels/resize/resize.hpp"

#include "kernels/draw/draw.hpp"
#include "stages/filters/filters.hpp"
#include "stages/filters/sizing.hpp"

namespace camlane::stages {
namespace {

using kernels::ResizeFilter;

struct ResizeParams {
  std::optional<int> width;
  std::optional<int> height;
  ResizeFilter filter = ResizeFilter::linear;
  Fit fit = Fit::stretch;
};

class Resize final : public Stage {
 public:
  explicit Resize(const StageSetup& setup) : params_(setup.params.get<ResizeParams>()) {
    if (!params_.width && !params_.height) refuse("give \"width\", \"height\" or both");
  }

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    const Size size = size_from(params_.width, params_.height, shown_size(*inputs[0]));
    return {inputs[0]->with_size(size).image};
  }

  void prepare(InputFormats inputs, Device& /*device*/) override {
    place_ = place_for(params_.fit, *inputs[0], output_format(inputs).image.size());
  }

  [[nodiscard]] Placement placement_of(const Work& work, int /*input*/) const override {
    return {whole(work.input().format.size()), place_};
  }

  void enqueue(const Work& work) override {
    if (Size{place_.width, place_.height} != work.output.format.size())
      kernels::fill(work.output, kernels::Fill::black, work.on);
    kernels::resize(work.input(), work.output.region(place_), params_.filter, work.on);
  }

 private:
  ResizeParams params_;
  kernels::Rect place_;
};

}  // namespace

StageInfo resize_stage() {
  return {
      .type = "resize",
      .summary = "Scales the picture. The result has square pixels.",
      .params =
          {param::number("width", &ResizeParams::width, 1, kernels::kMaxImageSide,
                         "Left out, it follows the height and keeps the shape."),
           param::number("height", &ResizeParams::height, 1, kernels::kMaxImageSide,
                         "Left out, it follows the width."),
           param::choice(
               "filter", &ResizeParams::filter,
               {{"linear", ResizeFilter::linear},
                {"area", ResizeFilter::area},
                {"nearest", ResizeFilter::nearest}},
               "area is the best for shrinking, where linear aliases. It is linear if either side grows."),
           param::choice("fit", &ResizeParams::fit,
                         {{"stretch", Fit::stretch}, {"letterbox", Fit::letterbox}},
                         "letterbox keeps the shape, centred between black bars.")},
      .make = make_stage<Resize>,
      .is_pure = true,
      .boxes = BoxHandling::moves};
}

}  // namespace camlane::stages
