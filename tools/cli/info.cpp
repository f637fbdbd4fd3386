#include "media/files/track_summary.hpp"
#include "pipeline/base/json.hpp"
#include "stages/recording/contents.hpp"
#include "stages/recording/incidents.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {
namespace {

using stages::CameraContents;
using stages::StoredRun;
using stages::TimeSpan;

constexpr int kInfoVersion = 1;

double rounded_seconds(Nanos time) { return std::round(to_seconds(time) * 1000) / 1000; }

Json span_as_json(TimeSpan utc) {
  return {
      {"from", iso_utc(utc.from)}, {"to", iso_utc(utc.to)}, {"seconds", rounded_seconds(utc.to - utc.from)}};
}

Json cameras_as_json(const std::vector<CameraContents>& cameras) {
  Json rows = Json::array();
  for (const CameraContents& camera : cameras) {
    Json spans = Json::array();
    for (const TimeSpan span : camera.spans) spans.push_back(span_as_json(span));
    rows.push_back(
        {{"name", camera.name}, {"bytes", camera.bytes}, {"segments", camera.segments}, {"spans", spans}});
  }
  return rows;
}

Json run_as_json(const StoredRun& run, const std::vector<CameraContents>& cameras) {
  std::uintmax_t bytes = 0;
  std::optional<TimeSpan> utc;
  for (const CameraContents& camera : cameras) {
    bytes += camera.bytes;
    for (const TimeSpan span : camera.spans) utc = utc.value_or(span).widened_to(span);
  }
  Json row = {{"dir", run.folder.string()}, {"started", iso_utc(run.clock.utc_at(0))}};
  row.update(utc ? span_as_json(*utc) : Json{{"from", nullptr}, {"to", nullptr}, {"seconds", 0.0}});
  row["bytes"] = bytes;
  row["state"] = run.index.end != 0 ? "finished" : run.is_open() ? "recording" : "unfinished";
  row["clock_steps"] = run.index.clock_steps.size();
  return row;
}

/// `only_camera` may be empty.
Json describe_recordings(const fs::path& folder, const std::string& only_camera) {
  const std::vector<StoredRun> runs = stages::read_runs(folder);
  const std::vector<StoredRun> incidents = stages::read_runs(folder / stages::kIncidentsFolder);
  if (runs.empty() && incidents.empty()) {
    refuse(
        "{} holds no recording: there is no {} in it, or in any of its folders. For a video, name the file",
        folder.string(), stages::kIndexName);
  }
  Json info = {
      {"kind", "recordings"}, {"cameras", {}}, {"runs", Json::array()}, {"incidents", Json::array()}};
  if (!runs.empty() && runs[0].folder == folder)
    info["kind"] = runs[0].index.kind.empty() ? "run" : runs[0].index.kind;
  std::vector<CameraContents> all;
  for (const StoredRun& run : runs) {
    std::vector<CameraContents> cameras = stages::contents_of(run);
    if (!only_camera.empty())
      std::erase_if(cameras, [&](const CameraContents& camera) { return camera.name != only_camera; });
    info["runs"].push_back(run_as_json(run, cameras));
    stages::add_contents(all, cameras);
  }
  info["cameras"] = cameras_as_json(all);
  for (const StoredRun& incident : incidents)
    info["incidents"].push_back(run_as_json(incident, stages::contents_of(incident)));
  return info;
}

/// Only a recording's segment has capture times, which the index beside its folder gives.
std::optional<CameraContents> contents_of_segment(const fs::path& path) {
  const fs::path whole_path = fs::absolute(path).lexically_normal();
  const fs::path folder = whole_path.parent_path().parent_path();
  if (std::error_code error; !fs::exists(folder / stages::kIndexName, error)) return {};
  StoredRun run(folder, stages::read_index(folder));
  const std::string file = whole_path.lexically_relative(folder);
  std::erase_if(run.segments, [&](const stages::StoredSegment& segment) { return segment.file != file; });
  for (const CameraContents& camera : stages::contents_of(run)) {
    if (camera.segments > 0) return camera;
  }
  return {};
}

Json describe_video(const fs::path& path) {
  const std::vector<media::TrackSummary> tracks = media::summarize_tracks(path);
  std::error_code is_no_file;
  const std::uintmax_t bytes = fs::file_size(path, is_no_file);
  const CameraContents contents =
      contents_of_segment(path).value_or(CameraContents{path.stem().string(), is_no_file ? 0 : bytes, 1});
  Json info = {{"kind", "video"}, {"container", tracks[0].container}, {"cameras", Json::array()}};
  for (const media::TrackSummary& track : tracks) {
    Json row = cameras_as_json({contents})[0];
    row.update({{"track", info["cameras"].size()},
                {"codec", track.codec},
                {"width", track.size.width},
                {"height", track.size.height},
                {"fps", track.fps},
                {"seconds", track.duration ? Json(rounded_seconds(*track.duration)) : Json()}});
    info["cameras"].push_back(row);
  }
  return info;
}

Json describe_path(fs::path path) {
  if (!path.has_filename()) path = path.parent_path();
  std::error_code error;
  if (!fs::exists(path, error))
    refuse("{}: {}", path.string(), error ? error.message() : "no such file or folder");
  const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (path.filename() == stages::kIndexName) return describe_recordings(parent, "");
  if (!fs::is_directory(path, error)) return describe_video(path);
  const bool is_camera = stages::find_runs(path).empty() && fs::exists(parent / stages::kIndexName, error) &&
                         contains(stages::read_index(parent).cameras, path.filename().string());
  return is_camera ? describe_recordings(parent, path.filename()) : describe_recordings(path, "");
}

using TextRows = std::vector<std::vector<std::string>>;

std::string cell_of(const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_number_float()) return fmt::format("{:.3f}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string table_of_runs(const Json& runs, const std::string& heading) {
  if (runs.empty()) return "";
  TextRows rows = {{heading, "state", "from", "to", "size"}};
  for (const Json& run : runs) {
    const std::string note = run["clock_steps"] == 0 ? "" : ", clock stepped";
    rows.push_back({cell_of(run["dir"]), cell_of(run["state"]) + note, cell_of(run["from"]),
                    cell_of(run["to"]), format_bytes(run["bytes"])});
  }
  return format_table(rows, 4) + "\n";
}

std::string table_of_spans(const Json& cameras) {
  TextRows rows = {{"camera", "from", "to", "seconds", "size"}};
  for (const Json& camera : cameras) {
    const std::size_t first = rows.size();
    for (const Json& span : camera["spans"])
      rows.push_back({"", cell_of(span["from"]), cell_of(span["to"]), cell_of(span["seconds"]), ""});
    if (rows.size() == first) rows.push_back({"", "-", "-", "-", ""});
    rows[first].front() = camera["name"];
    rows[first].back() = format_bytes(camera["bytes"]);
  }
  return format_table(rows, 3);
}

std::string info_as_text(const Json& info) {
  const Json& cameras = info["cameras"];
  if (info["kind"] != "video") {
    return table_of_runs(info["runs"], info["kind"] == "recordings" ? "run" : cell_of(info["kind"])) +
           table_of_runs(info["incidents"], "incident") + table_of_spans(cameras);
  }
  TextRows rows = {{"track", "codec", "size", "fps", "seconds"}};
  for (const Json& track : cameras) {
    rows.push_back({cell_of(track["track"]), cell_of(track["codec"]),
                    cell_of(track["width"]) + "x" + cell_of(track["height"]), cell_of(track["fps"]),
                    cell_of(track["seconds"])});
  }
  return fmt::format("{}: {}, {}\n{}\n{}", cell_of(info["path"]), cell_of(info["container"]),
                     format_bytes(cameras[0]["bytes"]), format_table(rows, 3),
                     cameras[0]["spans"].empty() ? "It has no capture time.\n" : table_of_spans(cameras));
}

}  // namespace

int info_command(const std::string& path, bool as_json) {
  Json info = {{"version", kInfoVersion}, {"path", path}};
  info.update(describe_path(path));
  print(as_json ? to_text(info, 2) + "\n" : info_as_text(info));
  return 0;
}

}  // namespace camlane::tools
