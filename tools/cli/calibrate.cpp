#include "pipeline/files/file.hpp"
#include "stages/rig/calibration.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {

int calibrate_command(const CalibrateFlags& flags) {
  const Size board = parse_size(flags.board, "--board");
  if (std::min(board.width, board.height) < 3 || std::max(board.width, board.height) > 100)
    refuse("--board takes 3 to 100 inner corners each way");
  FileClaims files;
  for (const std::string& input : flags.inputs) files.add_input(input);
  files.claim_replaceable(flags.output);
  if (!flags.overwrite && fs::is_regular_file(flags.output))
    refuse("{} exists already; pass --overwrite, or name another file", flags.output);
  const stages::Calibration result = stages::calibrate_lens(
      {.inputs = flags.inputs, .board = board, .fisheye = flags.model == "fisheye", .output = flags.output});
  replace_file(flags.output, result.file_text);
  print(fmt::format("{}\nwrote {}\n", result.summary, flags.output));
  return 0;
}

}  // namespace camlane::tools
