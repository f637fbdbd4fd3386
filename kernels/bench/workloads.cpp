#include "kernels/bench/workloads.hpp"

namespace camlane::kernels {

std::vector<Operation> operations_to_time(Size size) {
  using Kind = Operation::Kind;
  std::vector<Operation> all;
  const auto append = [&](Kind kind, PixelFormat pixel = PixelFormat::rgba) -> Operation& {
    return all.emplace_back(Operation::of(kind, pixel, size));
  };
  append(Kind::rgba, PixelFormat::rgb);
  append(Kind::rgba, PixelFormat::nv12);
  append(Kind::yuv420);
  for (const int diameter : {3, 5, 9, 15}) append(Kind::bilateral).bilateral.diameter = diameter;
  append(Kind::bilateral).bilateral.window = Window::square;
  for (const int diameter : {2, 4, 8})
    append(Kind::bilateral, PixelFormat::gray).bilateral.diameter = diameter;
  // Minutes on a small CPU at the larger sizes.
  if (size == kPortrait) append(Kind::bilateral, PixelFormat::gray).bilateral.diameter = 64;
  append(Kind::gray);
  append(Kind::flip).orientation.mirror_x = true;
  Operation& part = append(Kind::crop);
  part.offset = 33;
  part.out = {PixelFormat::rgba, size.width * 3 / 4, size.height * 3 / 4};
  for (const auto& [filter, sixths] : {std::pair{ResizeFilter::linear, 4},
                                       {ResizeFilter::linear, 9},
                                       {ResizeFilter::area, 3},
                                       {ResizeFilter::area, 2},
                                       {ResizeFilter::area, 4},
                                       {ResizeFilter::nearest, 4}}) {
    Operation& scaled = append(Kind::resize);
    scaled.filter = filter;
    scaled.out = {PixelFormat::rgba, size.width * sixths / 6, size.height * sixths / 6};
  }
  append(Kind::erode);
  append(Kind::dilate);
  append(Kind::erode).window = 9;
  append(Kind::dilate, PixelFormat::gray);
  append(Kind::add).weights = {0.5F, 0.5F};
  append(Kind::stats);
  return all;
}

std::vector<Operation> bilateral_sweep() {
  std::vector<Operation> all;
  for (int diameter = 7; diameter <= kMaxBilateralDiameter; diameter += 2) {
    all.emplace_back(Operation::of(Operation::Kind::bilateral, PixelFormat::rgba, kFullHd))
        .bilateral.diameter = diameter;
  }
  return all;
}

std::vector<Picture> scene_for(const Operation& operation) {
  std::vector<Picture> inputs;
  for (std::uint32_t i = 0; i < operation.weights.size(); ++i)
    inputs.emplace_back(operation.in).fill_with_scene(i);
  return inputs;
}

}  // namespace camlane::kernels
