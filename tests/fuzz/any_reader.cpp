#include "tests/fuzz/any_reader.hpp"

#include <sstream>

#include "api/session.hpp"
#include "media/bitstream/parameter_sets.hpp"
#include "media/files/container_check.hpp"
#include "media/files/matroska_tail.hpp"
#include "media/network/authorizer.hpp"
#include "media/network/jpeg_splitter.hpp"
#include "media/network/rtp_depacketizer.hpp"
#include "media/network/rtp_sequencer.hpp"
#include "media/network/rtsp_messages.hpp"
#include "media/network/sdp.hpp"
#include "media/uri.hpp"
#include "pipeline/base/secrets.hpp"
#include "pipeline/plan/graph.hpp"
#include "stages/recording/excerpt.hpp"
#include "stages/recording/time_argument.hpp"
#include "stages/rig/draft_files.hpp"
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

/// All that a camera sends on an RTSP connection. Its first byte picks the codec and the transport.
bool read_rtsp(const std::string& bytes) {
  bool has_frame = false;
  media::RtpDepacketizer depacketizer((bytes[0] & 1) != 0 ? media::VideoCodec::h265 : media::VideoCodec::h264,
                                      [&](const media::RtpFrame&) { has_frame = true; });
  media::RtpSequencer sequencer(
      (bytes[0] & 4) != 0 ? std::optional<pipeline::Nanos>(3) : std::nullopt,
      [&](const media::RtpPacket& packet, bool follows_loss) { depacketizer.add(packet, follows_loss, 0); });
  media::Authorizer authorizer("user", "password");
  media::RtspParser parser;
  parser.add(bytes);
  for (pipeline::Nanos moment = 0; const auto item = parser.next(); ++moment) {
    if (const auto* data = std::get_if<media::InterleavedData>(&*item)) {
      if (const auto packet = media::parse_rtp(data->bytes)) sequencer.add(*packet, moment);
      continue;
    }
    const auto& message = std::get<media::RtspMessage>(*item);
    if (message.status() == 401 && authorizer.note_challenges(message.all("www-authenticate")))
      authorizer.answer("DESCRIBE", "rtsp://camera/");
    if (!message.body.empty()) media::find_video_track(message.body, message.header("content-base"));
  }
  return has_frame;
}

bool read_mjpeg(const std::string& bytes) {
  bool has_picture = false;
  media::JpegSplitter splitter([&](const media::JpegPicture&) { has_picture = true; });
  splitter.add(std::string_view(bytes).substr(0, bytes.size() / 2));
  splitter.add(std::string_view(bytes).substr(bytes.size() / 2));
  return has_picture;
}

/// As far as a span is found in it with no file.
bool read_recording_index(std::istream& lines) {
  const stages::StoredRun run("", stages::parse_index(lines, "index"));
  stages::Excerpt excerpt = {{stages::part_of(run, run.clock.times_of({}))}, {}};
  if (excerpt.parts[0].segments.empty()) return false;
  excerpt.parts.push_back(excerpt.parts[0]);
  excerpt.lay_out();
  return excerpt.utc_of(run.index.cameras).has_value();
}

/// What a camera gets wrong is an outage, and no refusal.
bool read_from_camera(bool (*read)(const std::string&), const std::string& bytes) {
  try {
    return read(bytes);
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

bool feed_any_reader(const std::string& bytes) {
  static const pipeline::Catalog kCatalog = [] {
    pipeline::Catalog catalog = api::full_catalog();
    // Random text must not load libraries.
    catalog.add_plugins = nullptr;
    return catalog;
  }();
  static const fs::path kRigFolder = source_folder() / "configs/virtual-rig";
  const std::string text = bytes.substr(std::min<std::size_t>(1, bytes.size()));
  std::istringstream lines(text);
  try {
    switch (bytes[0]) {
      case 'c': return !pipeline::Graph(pipeline::parse_config(text, "c.yaml", kCatalog)).feeds().empty();
      case 'r': return !stages::parse_rig(text, kRigFolder / "rig.yaml").cameras.empty();
      case 'l': return stages::parse_lens(text, "lens", {}).widest_angle() > 0;
      case 'R': return !stages::draft_of_rig(text, "rig.yaml", false).empty();
      case 'L': return !stages::lens_text_for_draft(text, "lens").empty();
      case 'i': return read_recording_index(lines);
      case 't': return stages::parse_time(text, "--from").time != 0;
      case 'm': return media::last_frame_time_in_matroska(lines).has_value();
      case 'n': return read_nal_units(text);
      case 's': return read_from_camera(read_rtsp, text);
      case 'j': return read_from_camera(read_mjpeg, text);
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
