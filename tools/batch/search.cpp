#include "tools/batch/search.hpp"

#include <set>

#include "stages/recording/index.hpp"
#include "stages/sources/path_source.hpp"
#include "tools/batch/result.hpp"
#include "tools/batch/summary.hpp"

namespace camlane::tools {
namespace {

bool holds(const fs::path& folder, const char* name) {
  std::error_code error;
  return fs::exists(folder / name, error);
}

class InputSearch {
 public:
  explicit InputSearch(fs::path results) : results_(std::move(results)) {}

  void add_typed(const fs::path& path) {
    if (path.empty()) refuse("an input's name is empty");
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (is_among_results(real)) {
      log::warn("{} is passed over, since it is among this batch's results", path.string());
    } else if (!fs::is_directory(real, error) || holds(real, stages::kIndexName) ||
               holds(real.parent_path(), stages::kIndexName)) {
      add(path);
    } else {
      search(path, true);
    }
  }

  std::vector<BatchInput> finish() {
    if (!passed_over_.empty()) {
      log::warn(
          "passed over {} file{} whose ending is not a video's, such as {}; one that is named itself is "
          "played",
          passed_over_.size(), passed_over_.size() > 1 ? "s" : "", *passed_over_.begin());
    }
    std::vector<BatchInput> inputs;
    inputs.reserve(found_.size());
    for (auto& [path, input] : found_) inputs.push_back(std::move(input));
    std::stable_sort(inputs.begin(), inputs.end(), [](const BatchInput& a, const BatchInput& b) {
      return natural_less(a.path.native(), b.path.native());
    });
    settle_names(inputs);
    return inputs;
  }

 private:
  [[nodiscard]] bool is_among_results(const fs::path& real) const {
    const fs::path inside = real.lexically_relative(results_);
    if (inside.empty() || *inside.begin() == ".." || inside == ".") return false;
    return inside == kSummaryName || holds(results_ / *inside.begin(), kResultRecordName);
  }

  BatchInput& add(const fs::path& path) {
    BatchInput input = describe_input(path, results_);
    const fs::path key = input.path;
    return found_.try_emplace(key, std::move(input)).first->second;
  }

  void search(const fs::path& folder, bool was_typed) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    // A link may lead back up.
    if (!error && !searched_.insert(real).second && !was_typed) return;
    // In order, so that every machine comes to a folder by the same one of several links.
    std::set<fs::path> entries;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
      entries.insert(entry->path());
    if (error) add(folder).fault = "cannot list this folder: " + error.message();
    // Another batch's results are inputs only if its folder is named.
    const bool takes_results = was_typed && real != results_;
    for (const fs::path& entry : entries) {
      if (!entry.filename().native().starts_with('.')) consider(entry, takes_results);
    }
  }

  void consider(const fs::path& entry, bool takes_results) {
    std::error_code error;
    if (!fs::is_directory(entry, error)) {
      if (stages::has_video_extension(entry)) {
        add(entry);
      } else if (entry.filename() != kSummaryName) {
        passed_over_.insert(entry.string());
      }
    } else if (holds(entry, kResultRecordName)) {
      if (takes_results) search(entry, false);
    } else if (holds(entry, stages::kIndexName)) {
      add(entry);
    } else {
      search(entry, false);
    }
  }

  fs::path results_;
  std::map<fs::path, BatchInput> found_;
  std::set<fs::path> searched_;
  std::set<std::string> passed_over_;
};

}  // namespace

std::vector<BatchInput> find_inputs(const std::vector<std::string>& typed, const fs::path& folder) {
  InputSearch search(folder);
  for (const std::string& path : std::set(typed.begin(), typed.end())) search.add_typed(path);
  return search.finish();
}

}  // namespace camlane::tools
