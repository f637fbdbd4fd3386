#include "kernels/bench/workloads.hpp"

#include "kernels/check/operations.hpp"
#include "kernels/check/reference.hpp"

namespace camlane::kernels {

std::vector<Operation> operations_to_time(Size size) {
  const auto [rgba, gray] = rgba_and_gray(size);
  std::vector<Operation> all = {rgba_operation({PixelFormat::rgb, size.width, size.height}),
                                rgba_operation({PixelFormat::nv12, size.width, size.height}),
                                demosaic_operation({PixelFormat::bayer_rggb, size.width, size.height}),
                                yuv420_operation(size)};
  for (const int diameter : {3, 5, 9, 15}) all.push_back(bilateral_operation(rgba, {.diameter = diameter}));
  all.push_back(bilateral_operation(rgba, {.window = Window::square}));
  for (const int diameter : {2, 4, 8}) all.push_back(bilateral_operation(gray, {.diameter = diameter}));
  // Minutes on a small CPU at the larger sizes.
  if (size == kPortrait) all.push_back(bilateral_operation(gray, {.diameter = 64}));
  all.push_back(denoise_operation(size));
  // Its frames take much memory at the larger sizes.
  if (size == kFullHd) all.push_back(moving_denoise_operation(size));
  all.push_back(gray_operation(size));
  all.push_back(orient_operation(rgba, {.mirror_x = true}));
  all.push_back(orient_operation(rgba, {.transpose = true, .mirror_x = true}));
  for (const float saturation : {1.0F, 1.3F})
    all.push_back(adjust_operation(rgba, {.gain = {1.2F, 1.1F, 1}, .gamma = 1.5F, .saturation = saturation}));
  all.push_back(crop_operation(rgba, 33, {size.width * 3 / 4, size.height * 3 / 4}));
  for (const auto& [filter, sixths] : {std::pair{ResizeFilter::linear, 4},
                                       {ResizeFilter::linear, 9},
                                       {ResizeFilter::area, 3},
                                       {ResizeFilter::area, 2},
                                       {ResizeFilter::area, 4},
                                       {ResizeFilter::nearest, 4}}) {
    all.push_back(resize_operation(rgba, {size.width * sixths / 6, size.height * sixths / 6}, filter));
  }
  all.push_back(morphology_operation(rgba, Morphology::erode, 3));
  all.push_back(morphology_operation(rgba, Morphology::dilate, 3));
  all.push_back(morphology_operation(rgba, Morphology::erode, 9));
  all.push_back(morphology_operation(gray, Morphology::dilate, 3));
  all.push_back(add_operation(size, {0.5F, 0.5F}));
  all.push_back(guides_operation(size, 0.3));
  all.push_back(stats_operation(rgba));
  all.push_back(tensor_operation({PixelFormat::nv12, size.width, size.height},
                                 {.size = {640, 640}, .element = ElementType::float16}));
  return all;
}

std::vector<Operation> markings_to_time(Size size) {
  const ImageFormat rgba = rgba_and_gray(size)[0];
  return {overlay_operation(size, 0),
          overlay_operation(size, 20),
          overlay_operation(size, 4096),
          mask_operation(rgba, MaskStyle::pixelate, 20),
          mask_operation(rgba, MaskStyle::blur, 20),
          mask_operation(rgba, MaskStyle::fill, 20)};
}

std::vector<Operation> bilateral_sweep() {
  std::vector<Operation> all;
  for (int diameter = 7; diameter <= kMaxBilateralDiameter; diameter += 2)
    all.push_back(
        bilateral_operation({PixelFormat::rgba, kFullHd.width, kFullHd.height}, {.diameter = diameter}));
  return all;
}

std::vector<Picture> scene_for(const Operation& operation) {
  std::vector<Picture> inputs;
  for (int i = 0; i < operation.input_count; ++i) inputs.emplace_back(operation.in).fill_with_scene(i);
  return inputs;
}

}  // namespace camlane::kernels
