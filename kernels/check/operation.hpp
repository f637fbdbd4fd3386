#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/adjust/adjust.hpp"
#include "kernels/bilateral/bilateral.hpp"
#include "kernels/check/picture.hpp"
#include "kernels/orient/orient.hpp"
#include "kernels/resize/resize.hpp"
#include "kernels/tensor/tensor.hpp"

namespace camlane::kernels {

using Inputs = std::span<const ImageView>;

/// One kernel call with its reference, so that one harness can check and time them all.
struct Operation {
  /// What a peer, such as OpenCV or NPP, needs to know to do the same. `none` has no peer.
  struct Settings {
    enum class Kind {
      none,
      rgba,
      yuv420,
      gray,
      bilateral,
      flip,
      crop,
      resize,
      erode,
      dilate,
      add,
      adjust,
      stats,
      tensor
    };

    Kind kind = Kind::none;
    BilateralParams bilateral = {};
    Orientation orientation = {};
    ResizeFilter filter = ResizeFilter::linear;
    /// The square of erode and dilate.
    int window = 3;
    /// Where a crop starts, on both axes.
    int offset = 0;
    /// One per input of add.
    std::vector<float> weights = {};
    TensorFormat tensor = {};
    Adjustment adjustment = {};
  };

  /// The stage type by which `camlane bench` chooses it, if it is timed.
  std::string stage = {};
  std::string name;
  ImageFormat in;
  ImageFormat out;
  /// How many pictures of format `in` it takes. The harness makes them up.
  int input_count = 1;
  /// Data of its own, such as a map, which follows those pictures in `Inputs`.
  std::vector<Picture> tables = {};
  /// The most levels by which a result may differ from another right one.
  int tolerance = 0;
  Settings settings = {};

  std::function<void(Inputs inputs, const ImageView& output, const Executor& on)> run;
  /// For a kernel that keeps a history: one more frame of a running series. It is timed in place of `run`.
  std::function<void(Inputs inputs, const ImageView& output, const Executor& on)> run_next = {};
  /// The operation as its definition reads, in double precision, sharing no arithmetic with the kernel.
  std::function<void(Inputs inputs, const ImageView& output)> reference;
  std::function<int(const ImageView& a, const ImageView& b)> difference = max_difference;

  [[nodiscard]] const auto& timed() const { return run_next ? run_next : run; }
  /// Bytes that it must read and write.
  [[nodiscard]] std::size_t bytes_moved() const;
  /// Those of the inputs, and then of its tables.
  [[nodiscard]] std::vector<ImageView> views_with_tables(const std::vector<Picture>& inputs) const;
};

std::vector<ImageView> views_of(const std::vector<Picture>& pictures);
/// Runs it on copies of host pictures, on the GPU or the CPU, and brings the result back.
Picture result_of(const Operation& operation, const std::vector<Picture>& inputs, const Executor& on,
                  bool tight = false);
Picture reference_result_of(const Operation& operation, const std::vector<Picture>& inputs);

}  // namespace camlane::kernels
