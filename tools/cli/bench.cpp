#include "kernels/bench/workloads.hpp"
#include "pipeline/files/file.hpp"
#include "tools/bench/measurements.hpp"
#include "tools/bench/peers/opencv_peer.hpp"
#include "tools/cli/commands.hpp"

namespace camlane::tools {
namespace {

struct Column {
  const char* key;
  const char* heading;
};

std::string cell_of(const Json& row, const std::string& key) {
  if (key == "width") return fmt::format("{}x{}", row["width"].get<int>(), row["height"].get<int>());
  if (!row.contains(key) || row[key].is_null()) return "-";
  if (!row[key].is_number_float())
    return row[key].is_string() ? row[key].get<std::string>() : row[key].dump();
  const double value = row[key];
  if (key.starts_with("share")) return fmt::format("{:.0f}%", 100 * value);
  if (value < 1) return fmt::format("{:.3f}", value);
  if (value < 1000) return fmt::format("{:.1f}", value);
  return fmt::format("{:.0f}", value);
}

/// Leaves out the columns that no row has.
std::string table_of_rows(const std::string& title, const Json& rows, std::vector<Column> columns) {
  if (rows.empty()) return "";
  std::erase_if(columns, [&](const Column& column) {
    return std::none_of(rows.begin(), rows.end(), [&](const Json& row) { return row.contains(column.key); });
  });
  std::vector<std::vector<std::string>> table(rows.size() + 1);
  for (const Column& column : columns) {
    table[0].emplace_back(column.heading);
    for (std::size_t i = 0; i < rows.size(); ++i) table[i + 1].push_back(cell_of(rows[i], column.key));
  }
  return "\n" + title + "\n" + format_table(table);
}

std::string tables_of(const Json& all) {
  return fmt::format("CPU: {}; {} threads in use; OpenCV {}\nGPU: {}\n", all["cpu"].get<std::string>(),
                     all["threads"].get<int>(), all["opencv"].get<std::string>(), cell_of(all, "gpu")) +
         table_of_rows("Microseconds per frame", all["kernels"],
                       {{"name", "kernel"},
                        {"width", "size"},
                        {"cpu_us", "CPU"},
                        {"opencv_us", "OpenCV"},
                        {"kernel_us", "GPU kernel"},
                        {"npp_us", "NPP"},
                        {"share_of_memory_limit", "of memory limit"},
                        {"upload_pinned_us", "pinned upload"},
                        {"download_pinned_us", "download"},
                        {"upload_pageable_us", "pageable upload"},
                        {"download_pageable_us", "download"}}) +
         table_of_rows("The smallest size from which the GPU wins", all["gpu_wins_from"],
                       {{"name", "kernel"},
                        {"kernel_alone", "kernel alone"},
                        {"pinned", "with pinned transfers"},
                        {"pageable", "with pageable transfers"}}) +
         table_of_rows("Bare pinned copies, both ways at once", all["link"],
                       {{"name", "job"}, {"fps", "frames a second"}}) +
         table_of_rows("Bilateral variants at 1080p", all["variants"],
                       {{"name", "kernel"}, {"variant", "variant"}, {"kernel_us", "microseconds"}}) +
         table_of_rows("Bilateral diameters at 1080p", all["sweep"],
                       {{"diameter", "diameter"}, {"kernel_us", "microseconds"}, {"us_per_tap", "per tap"}});
}

/// The rows come in order of size.
Json break_even_sizes(const Json& rows) {
  Json by_name = Json::object();
  for (const Json& row : rows) {
    if (!row.contains("cpu_us") || !row.contains("kernel_us")) continue;
    Json& entry = by_name[row["name"].get<std::string>()];
    entry["name"] = row["name"];
    for (const std::string way : {"kernel_alone", "pinned", "pageable"}) {
      const double time = row.value("kernel_us", 0.0) + row.value("upload_" + way + "_us", 0.0) +
                          row.value("download_" + way + "_us", 0.0);
      if (time >= row.value("cpu_us", 0.0)) {
        entry[way] = nullptr;
      } else if (entry[way].is_null()) {
        entry[way] = cell_of(row, "width");
      }
    }
  }
  Json list = Json::array();
  for (const Json& entry : by_name) list.push_back(entry);
  return list;
}

std::vector<Size> sizes_from(const std::vector<std::string>& given) {
  std::vector<Size> sizes;
  for (const std::string& text : given.empty()
                                     ? std::vector<std::string>{"512x512", "800x1068", "1024x1024",
                                                                "1920x1080", "2048x2048", "3840x2160"}
                                     : given) {
    const Size size = sizes.emplace_back(parse_size(text, "--size"));
    if (std::min(size.width, size.height) < 136) refuse("--size must be at least 136x136");
  }
  std::sort(sizes.begin(), sizes.end(),
            [](Size a, Size b) { return a.width * a.height < b.width * b.height; });
  return sizes;
}

std::vector<std::string> known_stages() {
  std::vector<std::string> known = {"surround", "link"};
  for (const kernels::Operation& operation : kernels::operations_to_time(kernels::kFullHd)) {
    if (!contains(known, operation.stage)) known.emplace_back(operation.stage);
  }
  return known;
}

}  // namespace

int bench_command(BenchFlags flags) {
  const std::vector<std::string> known = known_stages();
  // In `--json bilateral` the word is a stage.
  if (contains(known, flags.json)) {
    flags.stages.push_back(flags.json);
    flags.json = "-";
  }
  for (const std::string& stage : flags.stages) {
    if (!contains(known, stage)) refuse("there is no benchmark for \"{}\"{}", stage, suggest(stage, known));
  }
  if (!flags.json.empty() && flags.json != "-") FileClaims().claim_json(flags.json);
  const std::vector<Size> sizes = sizes_from(flags.sizes);
  const bool only_special = flags.variants || flags.sweep;
  const auto chosen = [&](std::string_view stage) {
    return !only_special && (flags.stages.empty() || contains(flags.stages, stage));
  };
  const std::shared_ptr<Device> device = open_device(
      only_special || flags.gpu_only || contains(flags.stages, "link") ? Backend::cuda : Backend::automatic,
      flags.gpu);
  Bench bench(device->is_cuda(), !flags.gpu_only, flags.threads);

  Json rows = Json::array();
  for (const Size size : sizes) {
    for (const kernels::Operation& operation : kernels::operations_to_time(size)) {
      if (!chosen(operation.stage)) continue;
      log::set_status_line(fmt::format("{} at {}", operation.name, kernels::to_string(size)));
      rows.push_back(bench.time_operation(operation));
    }
  }
  if (chosen("surround")) {
    rows.push_back(bench.time_surround(SurroundWorkload::View::top));
    rows.push_back(bench.time_surround(SurroundWorkload::View::back));
  }
  const Json none = Json::array();
  const Json all = {{"version", 1},
                    {"cpu", cpu_name()},
                    {"threads", bench.threads()},
                    {"opencv", opencv_version()},
                    {"gpu", device->is_cuda() ? Json(device->info().name) : Json()},
                    {"kernels", rows},
                    {"gpu_wins_from", break_even_sizes(rows)},
                    {"link", device->is_cuda() && chosen("link") ? bench.time_link() : none},
                    {"variants", flags.variants ? Bench::time_variants() : none},
                    {"sweep", flags.sweep ? bench.time_sweep() : none}};
  log::set_status_line("");
  print(flags.json == "-" ? to_text(all, 1) + "\n" : tables_of(all));
  if (!flags.json.empty() && flags.json != "-") replace_file(flags.json, to_text(all, 1) + "\n");
  return 0;
}

}  // namespace camlane::tools
