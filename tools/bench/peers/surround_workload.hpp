#pragma once

#include <functional>
#include <span>

#include "kernels/check/picture.hpp"
#include "kernels/surround/surround.hpp"

namespace camlane::tools {

/// The virtual rig's four 960x640 pictures to a balanced 1200x1600 view, as data for a benchmark.
class SurroundWorkload {
 public:
  SurroundWorkload();

  static constexpr kernels::ImageFormat kView = {kernels::PixelFormat::rgba, 1200, 1600};

  [[nodiscard]] const std::vector<kernels::Picture>& pictures() const { return pictures_; }
  /// A call that draws from these inputs, with its own copy of the map and gains in that memory.
  using Draw = std::function<void(std::span<const kernels::ImageView>, const kernels::ImageView&,
                                  const kernels::Executor&)>;
  [[nodiscard]] Draw kernel(kernels::Memory memory) const;
  /// The plain way: `remap` of each camera over the part of the view that it covers, then a weighted sum.
  [[nodiscard]] std::function<void()> opencv() const;

 private:
  struct Map;
  std::shared_ptr<const Map> map_;
  std::vector<kernels::Picture> pictures_;
};

}  // namespace camlane::tools
