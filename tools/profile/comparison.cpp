#include "tools/profile/comparison.hpp"

namespace camlane::tools {
namespace {

using nlohmann::json;
using Cells = std::vector<std::string>;

struct Figure {
  enum class Kind { measure, share, count };

  const char* heading;
  /// A JSON pointer.
  const char* place;
  Kind kind = Kind::measure;
};

/// Null if it is not there.
const json& value_at(const json& row, const std::string& place) {
  static const json kAbsent;
  const json::json_pointer pointer(place);
  return row.contains(pointer) ? row.at(pointer) : kAbsent;
}

/// A list of errors counts as its length, and drops as their sum over all reasons.
std::optional<double> number_in(const json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_array()) return static_cast<double>(value.size());
  if (!value.is_object()) return {};
  double sum = 0;
  for (const json& count : value) sum += count.is_number() ? count.get<double>() : 0;
  return sum;
}

std::string words_in(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  std::string text = value.is_string() ? value.get<std::string>() : "";
  // They would be commands to the terminal.
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, '?');
  return text.empty() ? "-" : text;
}

std::string figure_text(const json& value, Figure::Kind kind) {
  const std::optional<double> number = number_in(value);
  if (!number) return words_in(value);
  if (kind == Figure::Kind::share) return fmt::format("{:.1f}%", 100 * *number);
  if (kind == Figure::Kind::count) return fmt::format("{:.0f}", *number);
  return fmt::format("{:.{}f}", *number, *number < 10 ? 3 : 1);
}

std::string change_text(const json& a, const json& b) {
  if (!a.is_number() || !b.is_number() || a.get<double>() <= 0) return "-";
  return fmt::format("{:+.1f}%", 100 * (b.get<double>() / a.get<double>() - 1));
}

std::string whole_run_table(const json& a, const json& b) {
  using Kind = Figure::Kind;
  const std::vector<Figure> figures = {{"fps", "/fps"},
                                       {"wall s", "/wall_s"},
                                       {"CPU s", "/cpu_s"},
                                       {"startup s", "/startup_s"},
                                       {"peak RSS MB", "/peak_rss_mb"},
                                       {"GPU memory MB", "/gpu_memory_mb"},
                                       {"host memory MB", "/host_memory_mb"},
                                       {"bottleneck", "/bottleneck"},
                                       {"errors", "/errors", Kind::count},
                                       {"serial fps", "/profile/serial_fps"},
                                       {"CPU cores", "/profile/cpu_cores"},
                                       {"transfers hidden", "/profile/transfer_hidden", Kind::share},
                                       {"cameras held", "/profile/cameras_held", Kind::count},
                                       {"real time", "/profile/realtime"}};
  std::vector<Cells> table = {{"run", "A", "B", "change"}};
  for (const Figure& figure : figures) {
    const json& first = value_at(a, figure.place);
    const json& second = value_at(b, figure.place);
    if (first.is_null() && second.is_null()) continue;
    table.push_back({figure.heading, figure_text(first, figure.kind), figure_text(second, figure.kind),
                     change_text(first, second)});
  }
  return "\n" + format_table(table);
}

/// A's rows in their order, and then those that only B has. A row that a report lacks is null.
std::vector<std::array<const json*, 2>> matched_rows(const json& a, const json& b) {
  static const json kAbsent;
  std::vector<std::array<const json*, 2>> pairs;
  std::map<std::string, std::size_t> places;
  for (const json& row : a) {
    places.emplace(row["name"].get<std::string>(), pairs.size());
    pairs.push_back({&row, &kAbsent});
  }
  for (const json& row : b) {
    if (const auto found = places.find(row["name"].get<std::string>()); found != places.end()) {
      pairs[found->second][1] = &row;
    } else {
      pairs.push_back({&kAbsent, &row});
    }
  }
  return pairs;
}

/// `noun` is what the list has a row for, such as "camera".
std::string list_table(const json& a, const json& b, const std::string& noun,
                       const std::vector<Figure>& figures) {
  std::vector<Cells> table = {{noun}};
  for (const Figure& figure : figures) {
    table[0].insert(table[0].end(), {fmt::format("{} A", figure.heading), "B"});
    if (figure.kind == Figure::Kind::measure) table[0].emplace_back("change");
  }
  const std::string list = "/" + noun + "s";
  for (const auto& [first, second] : matched_rows(value_at(a, list), value_at(b, list))) {
    Cells& cells = table.emplace_back();
    cells.push_back(words_in((first->is_null() ? *second : *first)["name"]));
    if (first->is_null() || second->is_null()) cells[0] += first->is_null() ? " (only B)" : " (only A)";
    for (const Figure& figure : figures) {
      const json& before = value_at(*first, figure.place);
      const json& after = value_at(*second, figure.place);
      cells.insert(cells.end(), {figure_text(before, figure.kind), figure_text(after, figure.kind)});
      if (figure.kind == Figure::Kind::measure) cells.push_back(change_text(before, after));
    }
  }
  return table.size() > 1 ? "\n" + format_table(table) : "";
}

std::string title_of(const char* letter, const SavedReport& report) {
  return fmt::format("{}: {}, on {} ({})\n", letter, report.path, words_in(value_at(report.json, "/device")),
                     words_in(value_at(report.json, "/backend")));
}

/// Why it is no report of a run, or nothing.
std::string fault_of(const json& report) {
  if (report.contains("traceEvents")) return "it is a trace";
  if (report.contains("gpu_wins_from")) return "it is from `camlane bench`";
  for (const char* key : {"version", "fps"}) {
    if (!report.contains(key) || !report[key].is_number()) return fmt::format("it has no number \"{}\"", key);
  }
  const auto has_name = [](const json& row) { return value_at(row, "/name").is_string(); };
  for (const std::string key : {"cameras", "stages", "outputs", "recordings"}) {
    const json& list = value_at(report, "/" + key);
    // The first release wrote none.
    if (key == "recordings" && list.is_null()) continue;
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), has_name))
      return fmt::format("its \"{}\" is not a list of rows with names", key);
  }
  return "";
}

}  // namespace

SavedReport read_report(const std::string& path) {
  json report;
  try {
    report = json::parse(read_text_file(path, "report"));
  } catch (const json::exception& error) {
    const std::string cause = error.what();
    // It starts with the library's own number for the error.
    refuse("{} is not JSON, or is cut short: {}", path, cause.substr(cause.find("] ") + 2));
  }
  if (const json& version = value_at(report, "/version"); version.is_number() && version > kReportVersion)
    refuse("{} is of version {}, and this camlane reads reports up to {}", path, version.dump(),
           kReportVersion);
  if (const std::string fault = fault_of(report); !fault.empty())
    refuse("{} is not a report from --report of run, replay or profile: {}", path, fault);
  return {path, std::move(report)};
}

std::string side_by_side(const SavedReport& a, const SavedReport& b) {
  const Figure fps = {"fps", "/fps"};
  const Figure frames = {"frames", "/frames", Figure::Kind::count};
  const Figure dropped = {"dropped", "/dropped", Figure::Kind::count};
  const auto table = [&](const std::string& noun, const std::vector<Figure>& figures) {
    return list_table(a.json, b.json, noun, figures);
  };
  return title_of("A", a) + title_of("B", b) + whole_run_table(a.json, b.json) +
         table("camera", {fps, {"p50 ms", "/latency_ms/p50"}, {"p99 ms", "/latency_ms/p99"}, dropped}) +
         table("stage", {fps,
                         {"p50 ms", "/time_ms/p50"},
                         {"p99 ms", "/time_ms/p99"},
                         {"busy", "/busy", Figure::Kind::share},
                         dropped}) +
         table("output",
               {frames, {"p50 ms", "/end_to_end_ms/p50"}, {"p99 ms", "/end_to_end_ms/p99"}, dropped}) +
         table("recording", {frames, dropped});
}

}  // namespace camlane::tools
