#include "tools/cli/commands.hpp"

namespace camlane::tools {

int compare_command(const std::string& /*first*/, const std::string& /*second*/) {
  refuse("compare is not built yet");
}

}  // namespace camlane::tools
