#include "tools/cli/commands.hpp"

namespace camlane::tools {

int batch_command(RunFlags /*flags*/, const BatchFlags& /*batch*/) { refuse("batch is not built yet"); }

}  // namespace camlane::tools
