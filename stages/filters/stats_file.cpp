#include "stages/filters/stats_file.hpp"

#include <fstream>

namespace camlane::stages {
namespace {

constexpr std::string_view kCsvHeader =
    "camera,frame,sum_r,sum_g,sum_b,mean_r,mean_g,mean_b,min_r,min_g,min_b,max_r,max_g,max_b\n";

std::string csv_field(std::string text) {
  if (text.find_first_of(",\"") == std::string::npos) return text;
  replace_all(text, "\"", "\"\"");
  return '"' + text + '"';
}

}  // namespace

std::shared_ptr<StatsFile> StatsFile::share(const StageSetup& setup, const fs::path& path, bool overwrite) {
  static std::mutex mutex;
  static std::map<std::pair<FileClaims*, std::string>, std::weak_ptr<StatsFile>> open;
  if (setup.files.discards()) return nullptr;
  const PathPattern pattern("", path.string(), setup.feed, {"camera", "run"});
  setup.files.claim(pattern, overwrite, "stage " + setup.name);
  const std::lock_guard lock(mutex);
  std::erase_if(open, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<StatsFile>& known = open[{&setup.files, pattern.text()}];
  std::shared_ptr<StatsFile> file = known.lock();
  if (!file) file = std::make_shared<StatsFile>(pattern, setup.files);
  known = file;
  ++file->cameras_;
  return file;
}

void StatsFile::add(const std::string& camera, std::int64_t frame, const kernels::Stats& stats,
                    double pixels) {
  const auto& [sum, min, max] = stats;
  const auto mean = [&](int c) { return static_cast<double>(stats.sum[c]) / pixels; };
  const std::string row =
      fmt::format("{},{},{},{},{},{:.4f},{:.4f},{:.4f},{},{},{},{},{},{}\n", csv_field(camera), frame, sum[0],
                  sum[1], sum[2], mean(0), mean(1), mean(2), min[0], min[1], min[2], max[0], max[1], max[2]);
  const std::lock_guard lock(mutex_);
  try {
    if (!file_) {
      const fs::path path =
          pattern_.expand({.run = pattern_.has("run") ? files_.run_name(pattern_.root()) : ""});
      File(path, File::Mode::replace).write(kCsvHeader);
      file_.emplace(path, File::Mode::append);
    }
    file_->write(row);
  } catch (const std::exception& error) {
    if (failure_.empty()) log::error("stats: {}", error.what());
    failure_ = error.what();
  }
}

void StatsFile::leave() {
  const std::lock_guard lock(mutex_);
  if (++left_ < cameras_) return;
  if (!failure_.empty()) fail("rows are missing from the stats file: {}", failure_);
  if (file_ && cameras_ > 1) sort_rows();
}

/// Cameras race each other, and a replay should give the same bytes every time.
void StatsFile::sort_rows() const {
  constexpr std::uintmax_t kLargest = 64'000'000;
  if (!fs::is_regular_file(file_->path()) || fs::file_size(file_->path()) > kLargest) return;
  std::ifstream lines(file_->path());
  std::vector<std::string> rows;
  for (std::string line; std::getline(lines, line);) rows.push_back(line);
  if (rows.empty()) return;
  std::sort(rows.begin() + 1, rows.end(), natural_less);
  replace_file(file_->path(), join(rows, "\n") + "\n");
}

}  // namespace camlane::stages
