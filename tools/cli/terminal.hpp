#pragma once

#include <vector>

namespace camlane::tools {

/// The terminal that the process had when this was made, if any.
class Terminal {
 public:
  Terminal();

  /// False if there was none. It may take a moment to be sure.
  [[nodiscard]] bool has_gone() const;

 private:
  [[nodiscard]] bool is_hung_up() const;

  bool was_controlling_;
  /// Those of standard input, output and error that led to it.
  std::vector<int> descriptors_;
};

}  // namespace camlane::tools
