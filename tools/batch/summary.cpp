#include "tools/batch/summary.hpp"

#include "pipeline/base/json.hpp"
#include "pipeline/files/file.hpp"
#include "tools/batch/digest.hpp"
#include "tools/batch/result.hpp"

namespace camlane::tools {
namespace {

constexpr const char* kSummaryFormat = "camlane-batch";

/// By the inputs' ids.
std::map<std::string, Json> summary_rows(const fs::path& folder, const std::vector<BatchInput>& inputs,
                                         const BatchConfig& config) {
  std::map<std::string, const BatchInput*> asked_for;
  for (const BatchInput& input : inputs) asked_for[input.id] = &input;
  std::map<std::string, Json> rows;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::optional<ResultRecord> result = read_result(entry.path());
    if (!result) continue;
    const std::string name = entry.path().filename();
    if (name.find(kEarlierMark) != std::string::npos) continue;
    if (const auto found = asked_for.find(result->id); found != asked_for.end()) {
      const BatchInput& input = *found->second;
      if (!contains(input.names, name) ||
          result->why_outdated(input, config.fingerprint(input.kind)) != nullptr)
        continue;
    }
    rows[result->id] = {
        {"input", result->input}, {"status", "done"}, {"name", name}, {"frames", result->frames}};
  }
  for (const FailureRecord& failure : read_failures(folder)) {
    // Removing a bad input is one way to mend a batch.
    if (std::error_code error; !asked_for.contains(failure.id) && !fs::exists(failure.path, error)) continue;
    rows[failure.id] = {{"input", failure.input}, {"status", "failed"}, {"error", failure.error}};
  }
  return rows;
}

std::string summary_text(const fs::path& folder, const std::vector<BatchInput>& inputs,
                         const BatchConfig& config) {
  std::map<std::string, Json> rows = summary_rows(folder, inputs, config);
  Json finished = Json::array();
  Json unfinished = Json::array();
  for (const BatchInput& input : inputs) {
    if (auto row = rows.extract(input.id)) {
      row.mapped()["input"] = input.shown;
      finished.push_back(std::move(row.mapped()));
    } else {
      unfinished.push_back(input.shown);
    }
  }
  for (auto& [id, row] : rows) finished.push_back(std::move(row));
  const Json summary = {{"format", kSummaryFormat},
                        {"version", kBatchVersion},
                        {"inputs", finished},
                        {"unfinished", unfinished}};
  return to_text(summary, 2) + "\n";
}

}  // namespace

void check_batch_folder(const fs::path& folder, bool overwrite) {
  const fs::path path = folder / kSummaryName;
  FileClaims().claim_json(path);
  if (std::error_code error; overwrite || !fs::exists(path, error)) return;
  const Json stored = Json::parse(bytes_of_file(folder / kSummaryName), nullptr, false);
  const bool is_own = stored.is_object() && stored.contains("format") && stored["format"] == kSummaryFormat;
  // A power cut may have left it empty.
  if (!is_own && !fs::is_empty(path))
    refuse("{} exists already and is not a batch's; pass --overwrite, or name another folder", path.string());
}

void write_shard_report(const fs::path& file, const fs::path& folder, const std::vector<BatchInput>& inputs,
                        const std::vector<const BatchInput*>& own, const BatchConfig& config) {
  std::map<std::string, Json> rows = summary_rows(folder, inputs, config);
  Json finished = Json::array();
  for (const BatchInput* input : own) {
    if (auto row = rows.extract(input->id)) {
      row.mapped()["input"] = input->shown;
      finished.push_back(std::move(row.mapped()));
    }
  }
  const Json report = {{"version", kBatchVersion}, {"inputs", finished}, {"in_all_shards", inputs.size()}};
  replace_file(file, to_text(report) + "\n");
}

// It takes no lock, since on some shared file systems locks do not reach other machines. A writer may replace
// a newer summary than its own, so it looks again afterwards, unless a later writer has taken over.
void write_summary(const fs::path& folder, const std::vector<BatchInput>& inputs, const BatchConfig& config) {
  std::string text = summary_text(folder, inputs, config);
  for (std::string written; text != written; text = summary_text(folder, inputs, config)) {
    if (!written.empty() && bytes_of_file(folder / kSummaryName) != written) return;
    replace_file(folder / kSummaryName, text);
    written = text;
  }
}

}  // namespace camlane::tools
