#include "tools/cli/commands.hpp"

namespace camlane::tools {

int check_command(const ConfigFlags& flags) {
  const Config config = flags.load();
  log::configure(log_settings_of(config, false));
  stages::BuiltInFactory factory;
  // An output that exists already is no fault of the config.
  Session session(config, open_device_for(config), factory, {.overwrite = true, .check_only = true});
  session.pipeline().plan();
  print(session.pipeline().describe());
  return 0;
}

}  // namespace camlane::tools
