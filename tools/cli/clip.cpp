#include "tools/cli/commands.hpp"

namespace camlane::tools {

int clip_command(const ClipFlags& /*flags*/) { refuse("clip is not built yet"); }

}  // namespace camlane::tools
