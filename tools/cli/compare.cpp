#include "tools/cli/commands.hpp"
#include "tools/profile/comparison.hpp"

namespace camlane::tools {

int compare_command(const std::string& first, const std::string& second) {
  const SavedReport a = read_report(first);
  const SavedReport b = read_report(second);
  print(side_by_side(a, b));
  return 0;
}

}  // namespace camlane::tools
