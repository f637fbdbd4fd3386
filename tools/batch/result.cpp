#include "tools/batch/result.hpp"

#include <fstream>
#include <iomanip>
#include <sstream>

#include "pipeline/base/json.hpp"
#include "pipeline/files/file.hpp"

namespace camlane::tools {
namespace {

constexpr const char* kFailureEnding = ".failed";

/// A record's first line. None if it is missing or is not one.
template <class Record>
std::optional<Record> read_record(const fs::path& path, Record (*from_json)(const Json&)) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  if (!std::getline(file, line)) return {};
  try {
    const Json json = Json::parse(line);
    if (const int version = json.at("version"); version != kBatchVersion) {
      refuse("{} has format version {}, and this camlane reads version {}; use a newer one", path.string(),
             version, kBatchVersion);
    }
    return from_json(json);
  } catch (const Json::exception&) {
    return {};
  }
}

/// Not an object, in which each key takes a search through those before it.
using SizeList = std::vector<std::pair<std::string, std::uint64_t>>;

ResultRecord result_from(const Json& json) {
  const SizeList sizes = json.value("sizes", SizeList());
  return {.id = json.at("id"),
          .input = json.at("input"),
          .stamp = json.at("stamp"),
          .run = {.index_bytes = json.value("index_bytes", std::uint64_t{0}),
                  .index_digest = json.value("index_digest", ""),
                  .sizes = {sizes.begin(), sizes.end()}},
          .fingerprint = {.config = json.at("config"), .other_videos = json.value("other_videos", "")},
          .frames = json.at("frames"),
          .empty_files = json.value("empty_files", std::numeric_limits<std::int64_t>::max())};
}

std::int64_t count_empty(const fs::path& folder, const std::set<fs::path>& files) {
  std::error_code error;
  return std::count_if(files.begin(), files.end(),
                       [&](const fs::path& file) { return fs::file_size(folder / file, error) == 0; });
}

FailureRecord failure_from(const Json& json) {
  return {.id = json.at("id"),
          .input = json.at("input"),
          .path = json.at("path").get<std::string>(),
          .error = json.at("error")};
}

}  // namespace

const char* ResultRecord::why_outdated(const BatchInput& now, const Fingerprint& fingerprint_now) const {
  if (fingerprint.config != fingerprint_now.config) return "the config has changed";
  // A run that has only been pruned would now give less than these results have.
  if (stamp != now.stamp || !now.run.is_within(run)) return "the input has changed";
  return nullptr;
}

bool ResultRecord::can_be_made_again(const BatchInput& now, const Fingerprint& fingerprint_now) const {
  if (fingerprint.other_videos != fingerprint_now.other_videos) return false;
  // This is also false for a run that had no segment yet when it was found.
  if (run.sizes.empty()) return stamp == now.stamp && stamp == stamp_of(now.path);
  return run.is_still_in(now.path);
}

std::optional<ResultRecord> read_result(const fs::path& folder) {
  std::optional<ResultRecord> record = read_record(folder / kResultRecordName, result_from);
  if (record) record->folder = folder;
  return record;
}

std::optional<ResultRecord> find_result(const fs::path& batch_folder, const BatchInput& input) {
  for (const std::string& name : input.names) {
    std::optional<ResultRecord> record = read_result(batch_folder / name);
    if (record && record->id == input.id) return record;
  }
  return {};
}

void write_result(const fs::path& folder, const ResultRecord& record) {
  const std::set<fs::path> files = files_below(folder);
  std::ostringstream text;
  text << to_text({{"version", kBatchVersion},
                   {"id", record.id},
                   {"input", record.input},
                   {"stamp", record.stamp},
                   {"index_bytes", record.run.index_bytes},
                   {"index_digest", record.run.index_digest},
                   {"sizes", SizeList(record.run.sizes.begin(), record.run.sizes.end())},
                   {"config", record.fingerprint.config},
                   {"other_videos", record.fingerprint.other_videos},
                   {"frames", record.frames},
                   {"empty_files", count_empty(folder, files)}})
       << '\n';
  // Not as JSON, since a name need not be UTF-8.
  for (const fs::path& file : files) text << std::quoted(file.string()) << '\n';
  replace_file(folder / kResultRecordName, text.str(), true);
}

std::set<fs::path> files_below(const fs::path& folder) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory()) files.insert(entry.path().lexically_relative(folder));
  }
  files.erase(kResultRecordName);
  return files;
}

std::set<fs::path> listed_files(const ResultRecord& record) {
  std::ifstream lines(record.folder / kResultRecordName, std::ios::binary);
  lines.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::set<fs::path> files;
  for (std::string name; lines >> std::quoted(name);) files.insert(name);
  return files;
}

bool has_all_files(const ResultRecord& record) {
  const std::set<fs::path> files = listed_files(record);
  std::error_code error;
  const auto exists = [&](const fs::path& file) { return fs::exists(record.folder / file, error); };
  return std::all_of(files.begin(), files.end(), exists) &&
         count_empty(record.folder, files) <= record.empty_files;
}

fs::path failure_path(const fs::path& batch_folder, const std::string& id) {
  return batch_folder / kBatchStateName / (id + kFailureEnding);
}

void write_failure(const fs::path& batch_folder, const FailureRecord& record) {
  const Json json = {{"version", kBatchVersion},
                     {"id", record.id},
                     {"input", record.input},
                     {"path", record.path.string()},
                     {"error", record.error}};
  replace_file(failure_path(batch_folder, record.id), to_text(json) + "\n");
}

std::vector<FailureRecord> read_failures(const fs::path& batch_folder) {
  std::vector<FailureRecord> records;
  for (const fs::directory_entry& entry : fs::directory_iterator(batch_folder / kBatchStateName)) {
    if (entry.path().extension() != kFailureEnding) continue;
    if (std::optional<FailureRecord> record = read_record(entry.path(), failure_from))
      records.push_back(std::move(*record));
  }
  return records;
}

}  // namespace camlane::tools
