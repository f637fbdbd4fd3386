#include "stages/recording/index.hpp"

#include <fstream>
#include <span>

#include "pipeline/base/json.hpp"

namespace camlane::stages {
namespace {

constexpr const char* kFormatName = "camlane-recording";
constexpr std::array kGapReasonNames = {"camera", "queue_full", "write_failed", "file_lost", "stop"};
constexpr std::array kStepReasonNames = {"set", "drift", "pause"};

/// Null for a line that is not a flat JSON object of sane length.
Json read_line(std::istream& lines) {
  constexpr std::size_t kLongest = 1 << 16;
  std::string line;
  std::streambuf& bytes = *lines.rdbuf();
  for (int letter = bytes.sbumpc(); letter != '\n'; letter = bytes.sbumpc()) {
    if (letter == EOF) {
      lines.setstate(std::ios::failbit);
      break;
    }
    // A power cut can leave a run of zeros.
    if (line.size() <= kLongest && letter != '\0') line += static_cast<char>(letter);
  }
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 3; };
  // Watching the depth is slow, and a line with few brackets cannot be deep.
  const auto brackets = std::count(line.begin(), line.end(), '{') + std::count(line.begin(), line.end(), '[');
  Json json = Json::parse(line, brackets > 3 ? Json::parser_callback_t(shallow) : nullptr, false);
  return json.is_object() ? json : Json();
}

std::optional<std::int64_t> whole_number(const Json& json, const std::string& key, std::int64_t limit) {
  const auto found = json.find(key);
  if (found == json.end() || !found->is_number_integer() ||
      std::abs(found->get<double>()) > static_cast<double>(limit))
    return {};
  return found->get<std::int64_t>();
}

std::string text_at(const Json& json, const std::string& key) {
  const auto found = json.find(key);
  return found != json.end() && found->is_string() ? found->get<std::string>() : "";
}

bool stays_inside(const std::string& path) {
  return !path.empty() && path[0] != '/' && ("/" + path + "/").find("/../") == std::string::npos;
}

/// The first, for a name that is not among them.
template <class Reason>
Reason reason_named(std::span<const char* const> names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return static_cast<Reason>(found == names.end() ? 0 : found - names.begin());
}

void add_camera(const std::string& camera, const std::string& name, RecordingIndex& index) {
  constexpr std::size_t kMostCameras = 10'000;
  if (contains(index.cameras, camera)) return;
  if (!stays_inside(camera)) refuse("{} lists a camera whose name cannot be", name);
  if (index.cameras.size() == kMostCameras) refuse("{} lists more than {} cameras", name, kMostCameras);
  index.cameras.push_back(camera);
}

void read_segment(const Json& line, Nanos time, const std::string& name, RecordingIndex& index) {
  RecordingIndex::Segment segment{text_at(line, "camera"), text_at(line, "file"), time,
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
  if (!segment.camera.empty()) add_camera(segment.camera, name, index);
  index.segments.push_back(std::move(segment));
}

void read_event(const Json& line, const std::string& name, RecordingIndex& index) {
  const std::string event = text_at(line, "event");
  const std::optional<Nanos> time = whole_number(line, "time_ns", kLongestRun);
  if (!time) return;
  if (event == "segment") {
    read_segment(line, *time, name, index);
    return;
  }
  const std::string camera = text_at(line, "camera");
  const std::string reason = text_at(line, "reason");
  if (event == "end") index.end = *time;
  if (event == "camera") add_camera(camera, name, index);
  if (event == "outage")
    index.outages.push_back({camera, *time, reason_named<GapReason>(kGapReasonNames, reason)});
  if (event == "stop") index.outages.push_back({camera, *time, GapReason::stop});
  if (event == "stall")
    index.stalls.push_back({camera, *time, whole_number(line, "until_ns", kLongestRun).value_or(*time)});
  if (const std::optional<Nanos> utc = whole_number(line, "utc_ns", kLatestUtc); utc && event == "clock")
    index.clock_steps.push_back({*time, *utc, reason_named<ClockStep::Reason>(kStepReasonNames, reason)});
}

bool is_excerpt(const fs::path& folder) {
  std::ifstream lines(folder / kIndexName, std::ios::binary);
  try {
    return !text_at(read_line(lines), "kind").empty();
  } catch (const std::ios::failure&) {
    return false;
  }
}

}  // namespace

const char* reason_name(GapReason reason) { return kGapReasonNames.at(static_cast<std::size_t>(reason)); }

RecordingIndex RecordingIndex::since(Nanos time) const {
  // A segment may need the one before it to be decoded.
  std::map<std::string, std::pair<Nanos, Nanos>> last_two;
  for (const Segment& segment : segments) {
    auto& [before, last] = last_two.try_emplace(segment.camera, segment.start, segment.start).first->second;
    if (segment.start <= time) before = std::exchange(last, segment.start);
  }
  const auto is_kept = [&](const auto& event) {
    const auto found = last_two.find(event.camera);
    return found != last_two.end() && event.start >= found->second.first;
  };
  RecordingIndex rest = {
      .started_utc = started_utc, .cameras = cameras, .clock_steps = clock_steps, .end = end};
  std::copy_if(segments.begin(), segments.end(), std::back_inserter(rest.segments), is_kept);
  std::copy_if(outages.begin(), outages.end(), std::back_inserter(rest.outages), is_kept);
  std::copy_if(stalls.begin(), stalls.end(), std::back_inserter(rest.stalls),
               [&](const Stall& stall) { return stall.until >= time; });
  return rest;
}

std::string header_line(Nanos started_utc, const std::vector<std::string>& cameras, const std::string& kind) {
  Json line = {{"format", kFormatName},
               {"version", kRecordingVersion},
               {"started_utc_ns", started_utc},
               {"cameras", cameras}};
  if (!kind.empty()) line["kind"] = kind;
  return to_text(line) + "\n";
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
  if (outage.reason == GapReason::stop)
    return to_text({{"event", "stop"}, {"time_ns", outage.start}, {"camera", outage.camera}}) + "\n";
  return to_text({{"event", "outage"},
                  {"time_ns", outage.start},
                  {"camera", outage.camera},
                  {"reason", reason_name(outage.reason)}}) +
         "\n";
}

std::string line_of(const RecordingIndex::Stall& stall) {
  return to_text({{"event", "stall"},
                  {"time_ns", stall.start},
                  {"camera", stall.camera},
                  {"until_ns", stall.until}}) +
         "\n";
}

std::string line_of(const ClockStep& step) {
  return to_text({{"event", "clock"},
                  {"time_ns", step.time},
                  {"utc_ns", step.utc},
                  {"reason", kStepReasonNames.at(static_cast<std::size_t>(step.reason))}}) +
         "\n";
}

std::string camera_line(const std::string& camera, Nanos time) {
  return to_text({{"event", "camera"}, {"time_ns", time}, {"camera", camera}}) + "\n";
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
  RecordingIndex index{
      whole_number(header, "started_utc_ns", kLatestUtc).value_or(0), {}, text_at(header, "kind")};
  for (const Json& camera : header["cameras"])
    add_camera(camera.is_string() ? camera.get<std::string>() : "", name, index);
  while (lines) read_event(read_line(lines), name, index);
  return index;
}

RecordingIndex read_index(const fs::path& folder) {
  std::ifstream lines(folder / kIndexName, std::ios::binary);
  if (!lines) refuse("cannot read {}: {}", (folder / kIndexName).string(), errno_text());
  try {
    return parse_index(lines, (folder / kIndexName).string());
  } catch (const std::ios::failure& error) {
    refuse("cannot read {}: {}", (folder / kIndexName).string(), error.code().message());
  }
}

std::vector<fs::path> find_runs(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder / kIndexName, error)) return {folder};
  std::vector<fs::path> runs;
  std::vector<fs::path> excerpts;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; fs::exists(entry->path() / kIndexName, ignored)) {
      std::vector<fs::path>& list = is_excerpt(entry->path()) ? excerpts : runs;
      list.push_back(entry->path());
    }
  }
  if (runs.empty()) runs = std::move(excerpts);
  std::sort(runs.begin(), runs.end(),
            [](const fs::path& a, const fs::path& b) { return natural_less(a.native(), b.native()); });
  return runs;
}

}  // namespace camlane::stages
