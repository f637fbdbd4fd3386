#pragma once

#include "tools/common.hpp"

namespace camlane::tools {

/// Works out from a run's spans how much of the transfers' time is hidden.
class Overlap {
 public:
  /// Any thread may call it. It keeps only so many.
  void add(const Span& span);

  struct Shares {
    double behind_kernels = 0;
    /// Behind kernels, or a transfer the other way.
    double behind_anything = 0;
  };
  /// None if nothing was transferred.
  std::optional<Shares> hidden();

 private:
  enum Kind { kUpload, kDownload, kKernel };
  struct Edge {
    Nanos moment;
    Kind kind;
    int step;
  };
  std::mutex mutex_;
  std::vector<Edge> edges_;
};

}  // namespace camlane::tools
