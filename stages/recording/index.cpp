#include "stages/recording/index.hpp"

#include <fstream>

#include "pipeline/base/json.hpp"

namespace camlane::stages {
namespace {

constexpr const char* kFormatName = "camlane-recording";
constexpr Nanos kYear = 366 * 86400 * kSecond;
constexpr std::array kGapReasonNames = {"camera", "queue_full", "write_failed", "file_lost"};

/// Null for a line that is not a flat JSON object of sane length.
Json read_line(std::istream& lines) {
  constexpr std::size_t kLongest = 1 << 16;
  std::string line;
  for (char letter = 0; lines.get(letter) && letter != '\n';) {
    // A power cut can leave a run of zeros.
    if (line.size() <= kLongest && letter != '\0') line += letter;
  }
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 3; };
  Json json = Json::parse(line, shallow, false);
  return json.is_object() ? json : Json();
}

std::optional<std::int64_t> whole_number(const Json& json, const char* key, std::int64_t limit) {
  if (!json.contains(key) || !json[key].is_number_integer() ||
      std::abs(json[key].get<double>()) > static_cast<double>(limit))
    return {};
  return json[key].get<std::int64_t>();
}

std::string text_at(const Json& json, const char* key) {
  return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
}

bool stays_inside(const fs::path& path) {
  return !path.empty() && path.is_relative() &&
         std::none_of(path.begin(), path.end(), [](const fs::path& part) { return part == ".."; });
}

GapReason gap_reason_named(const std::string& name) {
  const auto* found = std::find(kGapReasonNames.begin(), kGapReasonNames.end(), name);
  return found == kGapReasonNames.end() ? GapReason::camera
                                        : static_cast<GapReason>(found - kGapReasonNames.begin());
}

void read_event(const Json& line, const std::string& name, RecordingIndex& index) {
  const std::string event = text_at(line, "event");
  const std::optional<Nanos> time = whole_number(line, "time_ns", 20 * kYear);
  if (!time) return;
  if (event == "end") index.end = *time;
  if (event == "outage")
    index.outages.push_back({text_at(line, "camera"), *time, gap_reason_named(text_at(line, "reason"))});
  if (event != "segment") return;
  RecordingIndex::Segment segment{text_at(line, "camera"), text_at(line, "file"), *time,
                                  whole_number(line, "first_frame", kYear).value_or(0)};
  if (!stays_inside(segment.file))
    refuse("{} names the file \"{}\", which is outside the recording", name, segment.file);
  if (line.contains("fps") && line["fps"].is_number())
    segment.fps = std::clamp(line["fps"].get<double>(), 0.01, 10000.0);
  const std::int64_t turn = whole_number(line, "orientation", 7).value_or(0);
  segment.orientation = {(turn & 4) != 0, (turn & 1) != 0, (turn & 2) != 0};
  const auto side = [&](const char* key) {
    return static_cast<int>(whole_number(line, key, kernels::kMaxImageSide).value_or(0));
  };
  segment.size = {side("width"), side("height")};
  segment.refresh_frames = static_cast<int>(whole_number(line, "refresh_frames", 1 << 16).value_or(0));
  index.segments.push_back(std::move(segment));
}

}  // namespace

const char* reason_name(GapReason reason) { return kGapReasonNames.at(static_cast<std::size_t>(reason)); }

bool RecordingIndex::ends_in_failed_write(const Segment& segment) const {
  return std::any_of(outages.begin(), outages.end(), [&](const Outage& outage) {
    if (outage.reason != GapReason::write_failed || outage.camera != segment.camera ||
        outage.start < segment.start)
      return false;
    return std::none_of(segments.begin(), segments.end(), [&](const Segment& later) {
      return later.camera == segment.camera && later.start > segment.start && later.start <= outage.start;
    });
  });
}

std::string header_line(Nanos started_utc, const std::vector<std::string>& cameras) {
  return to_text({{"format", kFormatName},
                  {"version", kRecordingVersion},
                  {"started_utc_ns", started_utc},
                  {"cameras", cameras}}) +
         "\n";
}

std::string line_of(const RecordingIndex::Segment& segment) {
  const auto [transpose, mirror_x, mirror_y] = segment.orientation;
  Json line = {{"event", "segment"},
               {"time_ns", segment.start},
               {"camera", segment.camera},
               {"file", segment.file},
               {"first_frame", segment.first_frame},
               {"fps", segment.fps},
               {"width", segment.size.width},
               {"height", segment.size.height},
               {"orientation", (transpose ? 4 : 0) + (mirror_x ? 1 : 0) + (mirror_y ? 2 : 0)}};
  if (segment.refresh_frames > 0) line["refresh_frames"] = segment.refresh_frames;
  return to_text(line) + "\n";
}

std::string line_of(const RecordingIndex::Outage& outage) {
  return to_text({{"event", "outage"},
                  {"time_ns", outage.start},
                  {"camera", outage.camera},
                  {"reason", reason_name(outage.reason)}}) +
         "\n";
}

std::string end_line(Nanos end) { return to_text({{"event", "end"}, {"time_ns", end}}) + "\n"; }

RecordingIndex parse_index(std::istream& lines, const std::string& name) {
  const Json header = read_line(lines);
  if (text_at(header, "format") != kFormatName || !header.contains("cameras") ||
      !header["cameras"].is_array())
    refuse("{} is not the index of a recording", name);
  const std::int64_t version = whole_number(header, "version", kYear).value_or(0);
  if (version != kRecordingVersion)
    refuse("{} has format version {}, and this camlane reads version {}; use a newer one", name, version,
           kRecordingVersion);
  RecordingIndex index{whole_number(header, "started_utc_ns", 250 * kYear).value_or(0), {}};
  for (const Json& camera : header["cameras"]) {
    if (!camera.is_string() || !stays_inside(camera.get<std::string>()))
      refuse("{} lists a camera whose name cannot be", name);
    index.cameras.push_back(camera);
  }
  while (lines) read_event(read_line(lines), name, index);
  return index;
}

RecordingIndex read_index(const fs::path& folder) {
  std::ifstream lines(folder / kIndexName, std::ios::binary);
  if (!lines) refuse("cannot read {}: {}", (folder / kIndexName).string(), errno_text());
  return parse_index(lines, (folder / kIndexName).string());
}

std::map<std::string, std::string> match_recording(const fs::path& folder,
                                                   const std::vector<std::string>& cameras) {
  std::error_code error;
  fs::path run = fs::exists(folder / kIndexName, error) ? folder : fs::path();
  if (run.empty()) {
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      if (std::error_code ignored; fs::exists(entry->path() / kIndexName, ignored) &&
                                   natural_less(run.native(), entry->path().native()))
        run = entry->path();
    }
    if (run.empty()) return {};
    log::info("replaying the newest recording, {}", run.string());
  }
  const std::vector<std::string> recorded = read_index(run).cameras;
  const bool by_name = std::any_of(cameras.begin(), cameras.end(),
                                   [&](const std::string& camera) { return contains(recorded, camera); });
  std::map<std::string, std::string> folders;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (by_name ? !contains(recorded, cameras[i]) : i >= recorded.size()) {
      refuse(
          "the recording {} has no camera \"{}\"; it has {}. To pair them yourself, pass {}={}/CAMERA for "
          "each",
          run.string(), cameras[i], join(recorded), cameras[i], run.string());
    }
    folders[cameras[i]] = (run / (by_name ? cameras[i] : recorded[i])).string();
  }
  return folders;
}

}  // namespace camlane::stages
