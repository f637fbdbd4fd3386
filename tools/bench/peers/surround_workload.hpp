#pragma once

#include <functional>
#include <span>

#include "kernels/check/picture.hpp"
#include "kernels/surround/surround.hpp"

namespace camlane::tools {

/// The virtual rig's four 960x640 pictures to a balanced view, as data for a benchmark.
class SurroundWorkload {
 public:
  /// 1200x1600 from above, or 1280x720 in 3D.
  enum class View { top, back };

  explicit SurroundWorkload(View view = View::top);

  [[nodiscard]] const kernels::ImageFormat& format() const { return format_; }
  [[nodiscard]] const std::vector<kernels::Picture>& pictures() const { return pictures_; }
  /// A call that draws from these inputs, with its own copy of the map and gains in that memory.
  using Draw = std::function<void(std::span<const kernels::ImageView>, const kernels::ImageView&,
                                  const kernels::Executor&)>;
  [[nodiscard]] Draw kernel(kernels::Memory memory) const;
  /// The plain way: `remap` of each camera over the part of the view that it covers, then a weighted sum.
  [[nodiscard]] std::function<void()> opencv() const;

 private:
  struct Map;
  kernels::ImageFormat format_;
  std::shared_ptr<const Map> map_;
  std::vector<kernels::Picture> pictures_;
};

}  // namespace camlane::tools
