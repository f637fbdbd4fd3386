#include "tools/batch/draft.hpp"

namespace camlane::tools {
namespace {

constexpr const char* kDraftEnding = ".new";
constexpr const char* kReplacedEnding = ".old";

fs::path state_path(const fs::path& batch_folder, const BatchInput& input, const char* ending) {
  return batch_folder / kBatchStateName / (input.id + ending);
}

/// Without this, a power cut could leave results that have their name and not their contents.
void sync_all_below(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink()) continue;
    if (entry.is_directory()) sync_folder(entry.path());
    if (entry.is_regular_file()) File(entry.path(), File::Mode::append).sync();
  }
}

}  // namespace

Draft::Draft(fs::path batch_folder, const BatchInput& input)
    : batch_folder_(std::move(batch_folder)),
      input_(input),
      folder_(state_path(batch_folder_, input, kDraftEnding)),
      replaced_(state_path(batch_folder_, input, kReplacedEnding)),
      lock_(state_path(batch_folder_, input, ".lock"), File::Mode::append),
      is_locked_(lock_.try_lock()) {}

Draft::~Draft() {
  if (std::error_code ignored; is_locked_) fs::remove_all(folder_, ignored);
}

std::unique_ptr<Draft> Draft::try_begin(const fs::path& batch_folder, const BatchInput& input) {
  auto draft = std::make_unique<Draft>(batch_folder, input);
  if (!draft->is_locked_) return nullptr;
  draft->recover();
  return draft;
}

bool Draft::was_begun(const fs::path& batch_folder, const BatchInput& input) {
  std::error_code error;
  return fs::exists(state_path(batch_folder, input, kDraftEnding), error) ||
         fs::exists(state_path(batch_folder, input, kReplacedEnding), error);
}

void Draft::recover() {
  if (read_result(replaced_) && !find_result(batch_folder_, input_))
    move_into_place(replaced_, input_.own_names);
  fs::remove_all(replaced_);
  fs::remove_all(folder_);
  fs::create_directory(folder_);
}

std::string Draft::publish(const Fingerprint& fingerprint, std::int64_t frames, bool overwrite) {
  sync_all_below(folder_);
  write_result(folder_, {.id = input_.id,
                         .input = input_.shown,
                         .stamp = input_.stamp,
                         .run = input_.run,
                         .fingerprint = fingerprint,
                         .frames = frames});
  std::vector<std::string> names = input_.own_names;
  const std::optional<ResultRecord> earlier = find_result(batch_folder_, input_);
  if (earlier) names.insert(names.begin(), earlier->folder.filename());
  // Asked only now, since a recorder may have pruned the input while it waited or was played.
  const bool replaces = earlier && (overwrite || earlier->can_be_made_again(input_, fingerprint));
  if (replaces) copy_others_files(*earlier);
  sync_folder(folder_);
  if (replaces) {
    // NFS cannot exchange two folders. If the process ends before the next rename, `recover` undoes this one.
    fs::rename(earlier->folder, replaced_);
  } else if (earlier) {
    set_aside(*earlier);
  }
  std::string name = move_into_place(folder_, names);
  sync_folder(batch_folder_);
  std::error_code ignored;
  fs::remove_all(replaced_, ignored);
  return name;
}

/// In one rename, so that no kill leaves them among what is cleared up.
void Draft::set_aside(const ResultRecord& earlier) const {
  std::string name;
  for (int number = 1; name.empty() || fs::exists(fs::symlink_status(batch_folder_ / name)); ++number)
    name = fmt::format("{}{}-{}", earlier.folder.filename().string(), kEarlierMark, number);
  fs::rename(earlier.folder, batch_folder_ / name);
  log::warn("{}: video that its earlier results were made from has changed or gone, so they are kept as {}/",
            input_.shown, name);
}

void Draft::copy_others_files(const ResultRecord& earlier) const {
  const std::set<fs::path> own = listed_files(earlier);
  for (const fs::path& file : files_below(earlier.folder)) {
    if (own.contains(file)) continue;
    const fs::path original = earlier.folder / file;
    const fs::path copy = folder_ / file;
    if (fs::exists(copy))
      fail("{} is in the way of a result, and camlane did not write it; move it", original.string());
    fs::create_directories(copy.parent_path());
    fs::copy(original, copy, fs::copy_options::copy_symlinks);
    if (!fs::is_symlink(copy)) fs::last_write_time(copy, fs::last_write_time(original));
  }
}

std::string Draft::move_into_place(const fs::path& folder, const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    const fs::path place = batch_folder_ / name;
    std::error_code error;
    if (fs::exists(fs::symlink_status(place, error))) continue;
    fs::rename(folder, place, error);
    if (!error) return name;
    // No rename replaces a folder that has files, so of two batches that want one name, one gets it.
    if (error != std::errc::directory_not_empty && error != std::errc::file_exists)
      fail("cannot make {}: {}", place.string(), error.message());
  }
  fail("{} is there already, and is not this input's; move it", (batch_folder_ / names.back()).string());
}

}  // namespace camlane::tools
