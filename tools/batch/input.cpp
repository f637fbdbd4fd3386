#include "tools/batch/input.hpp"

#include <sys/stat.h>

#include "stages/recording/index.hpp"
#include "tools/batch/digest.hpp"
#include "tools/batch/summary.hpp"

namespace camlane::tools {
namespace {

/// A link keeps its own name, so that two links to one clip are two inputs.
fs::path located(const fs::path& typed) {
  fs::path path = fs::absolute(typed);
  if (!path.has_filename()) path = path.parent_path();
  const bool has_name = path.filename() != "." && path.filename() != "..";
  std::error_code error;
  const fs::path found =
      has_name ? fs::canonical(path.parent_path(), error) / path.filename() : fs::canonical(path, error);
  return error ? path : found;
}

/// Short enough for any file system to take two of them and a digest, and not hidden.
std::string fit_for_a_name(std::string text) {
  replace_all(text, kEarlierMark, "_earlier");
  std::size_t length = 110;
  const auto is_inside_a_letter = [&] { return (static_cast<unsigned char>(text[length]) & 0xC0) == 0x80; };
  if (text.size() > length) {
    while (length > 0 && is_inside_a_letter()) --length;
    text.resize(length);
  }
  return text.empty() || text.starts_with('.') ? "_" + text : text;
}

std::vector<std::string> names_for(const fs::path& path, bool is_folder, const std::string& id) {
  const std::string plain = fit_for_a_name(is_folder ? path.filename() : path.stem());
  const std::string with_parent = fit_for_a_name(path.parent_path().filename()) + "-" + plain;
  // The digest's last digits are the best mixed.
  return {plain, with_parent, with_parent + "-" + id.substr(id.size() / 2)};
}

}  // namespace

std::string stamp_of(const fs::path& file) {
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return fmt::format("{} {}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

BatchInput describe_input(const fs::path& shown, const fs::path& folder) {
  BatchInput input;
  input.shown = shown.string();
  input.path = located(shown);
  // From the results, so that it holds when both are moved, or mounted in another place.
  input.id = digest_of(input.path.lexically_relative(folder).string());
  std::error_code error;
  const fs::file_status status = fs::status(input.path, error);
  input.names = names_for(input.path, fs::is_directory(status), input.id);
  if (error) {
    input.fault = error.message();
  } else if (fs::is_directory(status)) {
    // Else it is one camera of a run.
    if (fs::exists(input.path / stages::kIndexName, error)) input.kind = InputKind::run;
    input.stamp = stamp_of(index_for(input.path));
    if (!input.stamp.empty()) input.run = contents_of_run(input.path);
    input.bytes = input.run.bytes();
  } else if (fs::is_regular_file(status)) {
    input.stamp = stamp_of(input.path);
    const std::uint64_t size = fs::file_size(input.path, error);
    input.bytes = error ? 0 : size;
  } else {
    input.fault = "it is a pipe or a device, and batch takes only files and recordings";
  }
  return input;
}

void settle_names(std::vector<BatchInput>& inputs) {
  // In lower case, since some file systems do not tell the cases apart.
  std::map<std::string, int> takers = {{kSummaryName, 1}};
  for (const BatchInput& input : inputs) {
    for (const std::string& name : input.names) ++takers[lower(name)];
  }
  for (BatchInput& input : inputs) {
    for (const std::string& name : input.names) {
      if (takers[lower(name)] == 1 || name == input.names.back()) input.own_names.push_back(name);
    }
  }
}

}  // namespace camlane::tools
