#include "kernels/resize/resize.hpp"

#include "kernels/draw/draw.hpp"
#include "stages/filters/filters.hpp"
#include "stages/filters/sizing.hpp"

namespace camlane::stages {
namespace {

using kernels::ResizeFilter;

class Resize final : public Stage {
 public:
  explicit Resize(const StageSetup& setup) : params_(setup.params) {
    if (!params_.has("width") && !params_.has("height")) refuse("give \"width\", \"height\" or both");
    if (params_.text("filter") != "linear")
      filter_ = params_.text("filter") == "area" ? ResizeFilter::area : ResizeFilter::nearest;
  }

  FrameFormat configure(InputFormats inputs) override {
    const Size shown = shown_size(*inputs[0]);
    const Size size = size_from(params_, shown);
    place_ = params_.text("fit") == "letterbox" ? kernels::letterbox(shown, size)
                                                : kernels::Rect{0, 0, size.width, size.height};
    return {inputs[0]->with_size(size).image};
  }

  void enqueue(const Work& work) override {
    if (Size{place_.width, place_.height} != work.output.format.size())
      kernels::fill(work.output, kernels::Fill::black, work.on);
    kernels::resize(work.input(), work.output.region(place_), filter_, work.on);
  }

 private:
  Params params_;
  ResizeFilter filter_ = ResizeFilter::linear;
  kernels::Rect place_;
};

}  // namespace

StageInfo resize_stage() {
  return {"resize",
          "Scales the picture. The result has square pixels.",
          {param::integer("width", {}, 1, kernels::kMaxImageSide,
                          "Left out, it follows the height and keeps the shape."),
           param::integer("height", {}, 1, kernels::kMaxImageSide, "Left out, it follows the width."),
           param::choice("filter", {"linear", "area", "nearest"},
                         "area is the best for shrinking, and is linear where a side grows."),
           param::choice("fit", {"stretch", "letterbox"},
                         "letterbox keeps the shape, centred between black bars.")},
          make_stage<Resize>};
}

}  // namespace camlane::stages
