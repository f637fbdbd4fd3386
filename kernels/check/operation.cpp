#include "kernels/check/operation.hpp"

#include "kernels/add/add.hpp"
#include "kernels/convert/convert.hpp"
#include "kernels/copy/copy.hpp"
#include "kernels/morphology/morphology.hpp"
#include "kernels/stats/stats.hpp"

namespace camlane::kernels {

using Kind = Operation::Kind;

Operation Operation::of(Kind kind, PixelFormat pixel, Size size) {
  Operation operation{kind, {pixel, size.width, size.height}, {pixel, size.width, size.height}};
  if (kind == Kind::rgba) operation.out.pixel = PixelFormat::rgba;
  if (kind == Kind::gray) operation.out.pixel = PixelFormat::gray;
  if (kind == Kind::yuv420)
    operation.out = {PixelFormat::nv12, (size.width + 1) & ~1, (size.height + 1) & ~1};
  if (kind == Kind::stats) operation.out = {PixelFormat::gray, sizeof(StatsParts), 1};
  return operation;
}

std::string_view Operation::stage() const {
  constexpr std::array<std::string_view, 11> kNames = {
      "rgba", "yuv", "gray", "bilateral", "flip", "crop", "resize", "erode", "dilate", "add", "stats"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string Operation::name() const {
  constexpr std::array<const char*, 3> kFilters = {" linear", " area", " nearest"};
  std::string base = std::string(stage()) + (in.pixel == PixelFormat::gray ? " gray" : "");
  switch (kind) {
    case Kind::rgba:
    case Kind::yuv420: return std::string(name_of(in.pixel)) + " to " + std::string(name_of(out.pixel));
    case Kind::bilateral:
      return base + " d=" + std::to_string(bilateral.diameter) + (bilateral.is_square() ? " square" : "");
    case Kind::resize:
      return base + kFilters.at(static_cast<std::size_t>(filter)) + " " +
             std::to_string(std::lround(100.0 * out.width / in.width)) + "%";
    case Kind::erode:
    case Kind::dilate: return base + " " + std::to_string(window);
    case Kind::add: return base + " " + std::to_string(weights.size());
    default: return base;
  }
}

int Operation::tolerance() const {
  switch (kind) {
    case Kind::rgba: return is_yuv(in.pixel) ? 1 : 0;
    case Kind::resize: return filter == ResizeFilter::nearest ? 0 : 1;
    case Kind::yuv420:
    case Kind::gray:
    case Kind::bilateral:
    case Kind::add: return 1;
    default: return 0;
  }
}

std::size_t Operation::bytes_moved() const {
  return weights.size() * payload_bytes(kind == Kind::crop ? out : in) + payload_bytes(out);
}

void Operation::run(std::span<const ImageView> inputs, const ImageView& output, const Executor& on) const {
  const ImageView& input = inputs[0];
  switch (kind) {
    case Kind::rgba: return to_rgba(input, output, on);
    case Kind::yuv420: return to_yuv420(input, output, on);
    case Kind::gray: return to_gray(input, output, on);
    case Kind::bilateral: return kernels::bilateral(input, output, bilateral, on);
    case Kind::flip: return orient(input, output, orientation, on);
    case Kind::crop: return crop(input, output, offset, offset, on);
    case Kind::resize: return resize(input, output, filter, on);
    case Kind::erode: return morphology(input, output, Morphology::erode, window, on);
    case Kind::dilate: return morphology(input, output, Morphology::dilate, window, on);
    case Kind::stats: return stats(input, output.plane().row<StatsParts>(0), on);
    case Kind::add: {
      AddTerms terms;
      for (std::size_t i = 0; i < inputs.size(); ++i) terms.append(inputs[i], weights[i]);
      return add(terms, output, on);
    }
  }
}

int Operation::difference(const ImageView& a, const ImageView& b) const {
  if (kind != Kind::stats) return max_difference(a, b);
  return total(*a.plane().row<StatsParts>(0)) == total(*b.plane().row<StatsParts>(0)) ? 0 : 255;
}

namespace {

void list_conversions(Size size, std::vector<Operation>& all) {
  for (const Matrix matrix : {Matrix::bt601, Matrix::bt709, Matrix::bt2020}) {
    for (const Range range : {Range::limited, Range::full}) {
      for (int pixel = 0; pixel <= static_cast<int>(PixelFormat::p010); ++pixel) {
        all.emplace_back(Operation::of(Kind::rgba, static_cast<PixelFormat>(pixel), size)).in.color = {matrix,
                                                                                                       range};
      }
      for (const PixelFormat pixel : {PixelFormat::nv12, PixelFormat::i420}) {
        ImageFormat& out = all.emplace_back(Operation::of(Kind::yuv420, PixelFormat::rgba, size)).out;
        out = {pixel, out.width, out.height, {matrix, range}};
      }
    }
  }
  all.push_back(Operation::of(Kind::gray, PixelFormat::rgba, size));
}

void list_filters(PixelFormat pixel, Size size, std::vector<Operation>& all) {
  const auto append = [&](Kind kind) -> Operation& {
    return all.emplace_back(Operation::of(kind, pixel, size));
  };
  const auto set_size = [](Operation& operation, Size to) {
    operation.out = {operation.out.pixel, std::max(to.width, 1), std::max(to.height, 1)};
  };
  for (const int diameter : {1, 4, 7, 9, 11, 12, 15, 17})
    append(Kind::bilateral).bilateral = {diameter, 10.0 * diameter, 4};
  for (const int diameter : {3, 5, 7, 9, 11})
    append(Kind::bilateral).bilateral = {diameter, 25, 15, Window::square};
  for (int way = 1; way < 8; ++way) {
    Operation& flip = append(Kind::flip);
    flip.orientation = {(way & 4) != 0, (way & 1) != 0, (way & 2) != 0};
    set_size(flip, flip.orientation.applied_to(size));
  }
  Operation& part = append(Kind::crop);
  part.offset = std::min(size.width, size.height) / 3;
  set_size(part, {size.width / 2, size.height - part.offset});
  for (const ResizeFilter filter : {ResizeFilter::linear, ResizeFilter::area, ResizeFilter::nearest}) {
    for (const auto& [across, down] :
         {std::pair{50, 50}, {67, 67}, {13, 29}, {100, 41}, {150, 230}, {170, 60}}) {
      Operation& scaled = append(Kind::resize);
      scaled.filter = filter;
      set_size(scaled, {size.width * across / 100, size.height * down / 100});
    }
  }
  for (const int ratio : {3, 4}) {
    Operation& box = append(Kind::resize);
    box.filter = ResizeFilter::area;
    set_size(box, {size.width / ratio, size.height / ratio});
    box.in = {pixel, ratio * box.out.width, ratio * box.out.height};
  }
  for (const int window : {1, 2, 3, 4, 5, 11}) {
    append(Kind::erode).window = window;
    append(Kind::dilate).window = window;
  }
  append(Kind::stats);
}

}  // namespace

std::vector<Operation> operations_to_check(Size size) {
  std::vector<Operation> all;
  list_conversions(size, all);
  list_filters(PixelFormat::rgba, size, all);
  list_filters(PixelFormat::gray, size, all);
  for (const std::vector<float>& weights :
       {std::vector{0.5F, 0.5F}, {1.5F, -0.7F, 0.4F}, {0.1F, 0.2F, 0.3F, 0.2F, 0.1F, 0.6F}}) {
    all.emplace_back(Operation::of(Kind::add, PixelFormat::rgba, size)).weights = weights;
  }
  return all;
}

std::vector<ImageView> views_of(const std::vector<Picture>& pictures) {
  std::vector<ImageView> views;
  views.reserve(pictures.size());
  for (const Picture& picture : pictures) views.push_back(picture.view());
  return views;
}

Picture result_of(const Operation& operation, const std::vector<Picture>& inputs, const Executor& on,
                  bool tight) {
  const Memory memory = on.is_cuda ? Memory::device : Memory::host;
  std::vector<Picture> copies;
  copies.reserve(inputs.size());
  for (const Picture& input : inputs) copies.push_back(input.copy_to(memory));
  const Picture output(operation.out, memory, tight);
  operation.run(views_of(copies), output.view(), on);
  return output.copy_to(Memory::host);
}

}  // namespace camlane::kernels
