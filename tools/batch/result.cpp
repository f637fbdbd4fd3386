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

ResultRecord result_from(const Json& json) {
  return {.id = json.at("id"),
          .input = json.at("input"),
          .stamp = json.at("stamp"),
          .bytes = json.at("bytes"),
          .config = json.at("config"),
          .frames = json.at("frames")};
}

FailureRecord failure_from(const Json& json) {
  return {.id = json.at("id"),
          .input = json.at("input"),
          .path = json.at("path").get<std::string>(),
          .error = json.at("error")};
}

}  // namespace

const char* ResultRecord::why_outdated(const BatchInput& now, const std::string& config_now) const {
  if (config != config_now) return "the config has changed";
  // A run that has only been pruned would now give less than these results have.
  if (stamp != now.stamp || bytes < now.bytes) return "the input has changed";
  return nullptr;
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
  std::ostringstream text;
  text << to_text({{"version", kBatchVersion},
                   {"id", record.id},
                   {"input", record.input},
                   {"stamp", record.stamp},
                   {"bytes", record.bytes},
                   {"config", record.config},
                   {"frames", record.frames}})
       << '\n';
  // Not as JSON, since a name need not be UTF-8.
  for (const fs::path& file : files_below(folder)) text << std::quoted(file.string()) << '\n';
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
  return std::all_of(files.begin(), files.end(),
                     [&](const fs::path& file) { return fs::exists(record.folder / file, error); });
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
