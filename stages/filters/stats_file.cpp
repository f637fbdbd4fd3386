#include "stages/filters/stats_file.hpp"

#include <fstream>

namespace camlane::stages {
namespace {

constexpr std::string_view kCsvHeader =
    "camera,frame,sum_r,sum_g,sum_b,mean_r,mean_g,mean_b,min_r,min_g,min_b,max_r,max_g,max_b\n";

/// Some 20,000 rows.
constexpr std::size_t kMostQueuedCsvBytes = 4 << 20;

std::string csv_field(std::string text) {
  // A spreadsheet would run it as a formula, in quotes too. An apostrophe marks it as text.
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && first == text.find_first_of("=+-@")) text.insert(0, "'");
  // Where the decimal mark is a comma, a spreadsheet splits at semicolons.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  replace_all(text, "\"", "\"\"");
  return '"' + text + '"';
}

}  // namespace

struct StatsFile::Destination {
  Destination(PathPattern path_pattern, std::shared_ptr<FileClaims> claims)
      : pattern(std::move(path_pattern)), files(std::move(claims)) {}

  void write(const std::string& row, std::int64_t /*lost*/) {
    if (file && now() >= next_check) check_place();
    if (!file) open();
    file->write(row);
  }

  void check_place() {
    next_check = now() + kSecond;
    if (file->is_in_place()) return;
    if (!was_lost.exchange(true)) log::error("stats: {} was deleted, moved or replaced", pattern.text());
    // Another program's file is left alone.
    if (std::error_code error; !fs::exists(file->path(), error)) file.reset();
  }

  void open() {
    const fs::path path = pattern.expand({.run = pattern.has("run") ? files->run_name(pattern.root()) : ""});
    std::error_code error;
    // A stage that a reload has brought back adds to its rows.
    const bool is_new = files->begins(path) || !fs::is_regular_file(path, error) || fs::is_empty(path, error);
    // A FIFO's reader would take the close for the end.
    if (is_new && !fs::is_fifo(path, error)) File(path, File::Mode::replace).write("");
    auto opened = std::make_unique<File>(path, File::Mode::append);
    if (is_new) opened->write(kCsvHeader);
    file = std::move(opened);
  }

  PathPattern pattern;
  std::shared_ptr<FileClaims> files;
  std::unique_ptr<File> file;
  Nanos next_check = 0;
  std::atomic<bool> was_lost = false;
};

bool StatsFile::Camera::gives_up(Nanos stalled_for) const {
  constexpr Nanos kStuck = 3 * kSecond;
  return stalled_for > kStuck && (live || deadline.has_started());
}

StatsFile::StatsFile(const PathPattern& pattern, const std::shared_ptr<FileClaims>& files)
    : destination_(std::make_shared<Destination>(pattern, files)),
      writer_(kMostQueuedCsvBytes, std::bind_front(&Destination::write, destination_)) {}

std::shared_ptr<StatsFile> StatsFile::share(const StageSetup& setup, const fs::path& path, bool overwrite) {
  static std::mutex mutex;
  static std::map<std::pair<FileClaims*, std::string>, std::weak_ptr<StatsFile>> open;
  if (setup.files->discards()) return nullptr;
  const PathPattern pattern("", path.string(), setup.feed, {"camera", "run"});
  setup.files->claim(pattern, overwrite, "stage " + setup.name);
  const std::lock_guard lock(mutex);
  std::erase_if(open, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<StatsFile>& known = open[{setup.files.get(), pattern.text()}];
  std::shared_ptr<StatsFile> file = known.lock();
  if (!file) file = std::make_shared<StatsFile>(pattern, setup.files);
  known = file;
  const std::lock_guard turn(file->mutex_);
  ++file->users_;
  file->cameras_.insert(setup.feed);
  return file;
}

std::string StatsFile::why_rows_are_missing() const {
  const std::string failure = writer_.failure();
  return failure.empty() ? destination_->pattern.text() + " is stalled" : failure;
}

void StatsFile::add(const Camera& camera, std::int64_t frame, const kernels::Stats& stats, double pixels) {
  const auto& [sum, min, max] = stats;
  const auto mean = [&](int c) { return static_cast<double>(stats.sum[c]) / pixels; };
  std::string row = fmt::format("{},{},{},{},{},{:.4f},{:.4f},{:.4f},{},{},{},{},{},{}\n",
                                csv_field(camera.name), frame, sum[0], sum[1], sum[2], mean(0), mean(1),
                                mean(2), min[0], min[1], min[2], max[0], max[1], max[2]);
  if (!camera.live) writer_.wait_for_room([&](Nanos stalled_for) { return camera.gives_up(stalled_for); });
  writer_.add(std::move(row));
  if (writer_.lost() > 0 && !has_warned_.exchange(true))
    log::error("stats: rows are left out: {}", why_rows_are_missing());
}

void StatsFile::leave(const Camera& camera) {
  const auto gives_up = [&](Nanos stalled_for) { return camera.gives_up(stalled_for); };
  const std::lock_guard lock(mutex_);
  if (--users_ > 0) return;
  if (!writer_.drain(gives_up) || writer_.lost() > 0)
    fail("{} rows are missing from the stats file: {}", writer_.unwritten(), why_rows_are_missing());
  if (destination_->file) destination_->check_place();
  if (destination_->was_lost)
    fail("rows are missing from {}, since it was deleted, moved or replaced", destination_->pattern.text());
  if (destination_->file && cameras_.size() > 1) sort_rows();
  destination_->file.reset();
}

void StatsFile::withdraw() {
  const std::lock_guard lock(mutex_);
  --users_;
}

/// Cameras race each other, and a replay should give the same bytes every time.
void StatsFile::sort_rows() const {
  constexpr std::uintmax_t kLargest = 64'000'000;
  const fs::path& path = destination_->file->path();
  if (!fs::is_regular_file(path) || fs::file_size(path) > kLargest) return;
  std::ifstream lines(path);
  std::vector<std::string> rows;
  for (std::string line; std::getline(lines, line);) rows.push_back(line);
  if (rows.empty()) return;
  std::sort(rows.begin() + 1, rows.end(), natural_less);
  replace_file(path, join(rows, "\n") + "\n");
}

}  // namespace camlane::stages
