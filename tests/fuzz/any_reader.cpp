#include "tests/fuzz/any_reader.hpp"

#include <sstream>

#include "api/session.hpp"
#include "media/uri.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/plan/graph.hpp"
#include "stages/recording/index.hpp"
#include "stages/rig/lens_file.hpp"
#include "stages/rig/rig_file.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {

bool feed_any_reader(const std::string& bytes) {
  static const pipeline::Catalog kCatalog = api::full_catalog();
  static const fs::path kRigFolder = source_folder() / "configs/virtual-rig";
  const std::string text = bytes.substr(std::min<std::size_t>(1, bytes.size()));
  std::istringstream lines(text);
  try {
    switch (bytes[0]) {
      case 'c': return !pipeline::Graph(pipeline::parse_config(text, "c.yaml", kCatalog)).feeds().empty();
      case 'r': return !stages::parse_rig(text, kRigFolder / "rig.yaml").cameras.empty();
      case 'l': return stages::parse_lens(text, "lens", {}).widest_angle() > 0;
      case 'i': return !stages::parse_index(lines, "index").cameras.empty();
      case 'u':
        media::path_of(pipeline::redact(text));
        return pipeline::PathPattern("", text, "camera", {"camera", "frame"}).has("frame") ||
               !media::parse_network_uri(text).without_credentials().empty();
      default: return false;
    }
  } catch (const pipeline::Refusal&) {
    return false;
  }
}

}  // namespace camlane::tests
