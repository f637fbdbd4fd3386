#include "tools/cli/commands.hpp"

namespace camlane::tools {

int info_command(const std::string& /*path*/, bool /*as_json*/) { refuse("info is not built yet"); }

}  // namespace camlane::tools
