#include "tests/fuzz/any_reader.hpp"

#include <sstream>

#include "api/session.hpp"
#include "media/bitstream/parameter_sets.hpp"
#include "media/files/container_check.hpp"
#include "media/uri.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/plan/graph.hpp"
#include "stages/recording/index.hpp"
#include "stages/rig/lens_file.hpp"
#include "stages/rig/rig_file.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {

namespace {

bool read_nal_units(const std::string& bytes) {
  media::PipeSummary pipe;
  pipe.add(bytes);
  media::is_cut_short(pipe);
  const std::string stream = media::to_byte_stream(bytes, 2).value_or(bytes);
  bool has_sets = false;
  for (const media::VideoCodec codec : {media::VideoCodec::h264, media::VideoCodec::h265}) {
    const media::AccessUnit unit = media::read_access_unit(stream, codec);
    media::find_recovery_point(unit);
    media::ParameterSets sets(codec);
    sets.note(unit);
    has_sets |= sets.complete({}).has_value();
  }
  return has_sets;
}

}  // namespace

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
      case 'n': return read_nal_units(text);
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
