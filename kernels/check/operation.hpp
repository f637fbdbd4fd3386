#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/bilateral/bilateral.hpp"
#include "kernels/check/picture.hpp"
#include "kernels/orient/orient.hpp"
#include "kernels/resize/resize.hpp"

namespace camlane::kernels {

/// One kernel call as data, so that one harness can check and time them all against any peer.
struct Operation {
  enum class Kind { rgba, yuv420, gray, bilateral, flip, crop, resize, erode, dilate, add, stats };

  Kind kind = Kind::rgba;
  ImageFormat in;
  ImageFormat out;
  BilateralParams bilateral = {};
  Orientation orientation = {};
  ResizeFilter filter = ResizeFilter::linear;
  /// The square of erode and dilate.
  int window = 3;
  /// Where a crop starts, on both axes.
  int offset = 0;
  /// One per input of add.
  std::vector<float> weights = {1};

  /// An operation on a picture of this format and size, with the output that goes with it.
  static Operation of(Kind kind, PixelFormat pixel, Size size);

  [[nodiscard]] std::string_view stage() const;
  [[nodiscard]] std::string name() const;
  /// The most levels by which a result may differ from another right one.
  [[nodiscard]] int tolerance() const;
  /// Bytes that it must read and write.
  [[nodiscard]] std::size_t bytes_moved() const;

  void run(std::span<const ImageView> inputs, const ImageView& output, const Executor& on) const;
  [[nodiscard]] int difference(const ImageView& a, const ImageView& b) const;
};

/// The operation as its definition reads, in double precision, sharing no arithmetic with the kernels.
void run_reference(const Operation& operation, std::span<const ImageView> inputs, const ImageView& output);

/// Every kernel and its options, on a picture of this size.
std::vector<Operation> operations_to_check(Size size);

std::vector<ImageView> views_of(const std::vector<Picture>& pictures);
/// Runs it on copies of host pictures, on the GPU or the CPU, and brings the result back.
Picture result_of(const Operation& operation, const std::vector<Picture>& inputs, const Executor& on,
                  bool tight = false);

}  // namespace camlane::kernels
