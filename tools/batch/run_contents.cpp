#include "tools/batch/run_contents.hpp"

#include "pipeline/base/json.hpp"
#include "stages/recording/index.hpp"
#include "tools/batch/digest.hpp"

namespace camlane::tools {
namespace {

std::map<std::string, std::uint64_t> sizes_below(const fs::path& folder) {
  std::map<std::string, std::uint64_t> sizes;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code no_file;
    const std::uint64_t size = entry->file_size(no_file);
    if (no_file || entry->path().filename() == stages::kIndexName) continue;
    // As it comes back from a record, if it is not UTF-8.
    const Json name = Json::parse(to_text(Json(entry->path().lexically_relative(folder).string())));
    sizes[name.get<std::string>()] = size;
  }
  return sizes;
}

}  // namespace

std::uint64_t RunContents::bytes() const {
  std::uint64_t sum = 0;
  for (const auto& [name, size] : sizes) sum += size;
  return sum;
}

bool RunContents::is_within(const RunContents& other) const {
  return std::all_of(sizes.begin(), sizes.end(), [&](const auto& file) {
    const auto found = other.sizes.find(file.first);
    return found != other.sizes.end() && found->second >= file.second;
  });
}

bool RunContents::is_still_in(const fs::path& folder) const {
  // Another recording may have files of the same names, but not the same index.
  return digest_of(bytes_of_file(index_for(folder)).substr(0, index_bytes)) == index_digest &&
         is_within({.index_digest = {}, .sizes = sizes_below(folder)});
}

fs::path index_for(const fs::path& folder) {
  std::error_code error;
  const bool is_run = fs::exists(folder / stages::kIndexName, error);
  return (is_run ? folder : folder.parent_path()) / stages::kIndexName;
}

RunContents contents_of_run(const fs::path& folder) {
  const std::string index = bytes_of_file(index_for(folder));
  return {.index_bytes = index.size(), .index_digest = digest_of(index), .sizes = sizes_below(folder)};
}

}  // namespace camlane::tools
