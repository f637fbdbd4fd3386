#include "pipeline/files/file_claims.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/log.hpp"
#include "pipeline/files/file.hpp"

namespace camlane::pipeline {
namespace {

std::optional<std::pair<std::uint64_t, std::uint64_t>> inode_of(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return std::pair(status.st_dev, status.st_ino);
}

std::string version_of(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

std::string place_of(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path), error).string();
}

void refuse_if_unwritable(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) refuse("cannot write {}: it is a folder", path.string());
  if (fs::is_other(path, error)) return;
  fs::path folder = fs::absolute(path).parent_path();
  while (!fs::exists(folder, error) && folder.has_relative_path()) folder = folder.parent_path();
  if (!fs::is_directory(folder, error))
    refuse("cannot write {}: {} is not a folder", path.string(), folder.string());
  if (access(folder.c_str(), W_OK) != 0) refuse("cannot write in {}: {}", folder.string(), errno_text());
}

/// The highest counter in names like 000012_20260101T000000Z, in case the counter's file was lost.
long highest_run_in(const fs::path& folder) {
  long highest = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    for (std::size_t at = name.find('_', 6); at != std::string::npos && at + 16 < name.size();
         at = name.find('_', at + 1)) {
      if (name[at + 9] == 'T' && name[at + 16] == 'Z')
        highest = std::max(highest, std::lround(parse_number(name.substr(at - 6, 6)).value_or(0)));
    }
  }
  return highest;
}

}  // namespace

void FileClaims::add_input(const fs::path& path) {
  const std::lock_guard lock(mutex_);
  if (const auto inode = inode_of(path)) input_inodes_.insert(*inode);
  if (!part_.empty()) parts_[part_].inputs[path] = version_of(path);
}

void FileClaims::set_part(const std::string& part) {
  const std::lock_guard lock(mutex_);
  part_ = part;
}

void FileClaims::add_claim(const std::string& part, const Claim& claim) {
  const auto [earlier, added] = claimed_.emplace(claim.place, claim.shared_as);
  if (!added && (claim.shared_as.empty() || earlier->second != claim.shared_as))
    throw WrittenTwice(claim.clash);
  parts_[part].claims.push_back(claim);
}

void FileClaims::claim_name(const std::string& name, const std::string& clash) {
  const std::lock_guard lock(mutex_);
  add_claim(part_, {name, "", clash});
}

bool FileClaims::begins(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  return begun_.insert(place_of(file)).second;
}

void FileClaims::begin_change() {
  const std::lock_guard lock(mutex_);
  for (const auto& [place, shared_as] : claimed_) claimed_earlier_.insert(place);
  input_inodes_before_ = input_inodes_;
  parts_before_ = std::exchange(parts_, {});
  claimed_.clear();
  for (const Claim& claim : parts_before_[""].claims) add_claim("", claim);
}

void FileClaims::keep(const std::string& part) {
  const std::lock_guard lock(mutex_);
  const Part& before = parts_before_[part];
  parts_[part].inputs = before.inputs;
  for (const Claim& claim : before.claims) add_claim(part, claim);
}

bool FileClaims::has_changed_input(const std::string& part) {
  const std::lock_guard lock(mutex_);
  const auto& inputs = parts_before_[part].inputs;
  return std::any_of(inputs.begin(), inputs.end(),
                     [](const auto& input) { return version_of(input.first) != input.second; });
}

void FileClaims::end_change(bool is_accepted) {
  const std::lock_guard lock(mutex_);
  if (!is_accepted) {
    parts_.swap(parts_before_);
    input_inodes_.swap(input_inodes_before_);
  }
  claimed_.clear();
  for (const auto& [name, part] : parts_) {
    for (const Claim& claim : part.claims) claimed_.emplace(claim.place, claim.shared_as);
  }
  drop_unclaimed_reservations(std::exchange(parts_before_, {}));
}

void FileClaims::drop_unclaimed_reservations(const std::map<std::string, Part>& dropped) {
  const std::size_t before = exclusive_.size();
  for (const auto& [name, part] : dropped) {
    for (const Claim& claim : part.claims) {
      if (!claimed_.contains(claim.place)) exclusive_.erase(claim.place);
    }
  }
  if (!reservations_ || exclusive_.size() == before) return;
  reservations_.emplace();
  // If another instance is quicker, the file's own lock still guards it.
  for (const fs::path& path : exclusive_) static_cast<void>(reservations_->take(path));
}

void FileClaims::refuse_if_input(const fs::path& path) const {
  const auto inode = inode_of(path);
  if (inode && input_inodes_.contains(*inode))
    refuse("{} is an input of this run, and is never overwritten", path.string());
}

void FileClaims::claim(const PathPattern& pattern, bool overwrite, const std::string& shared_as) {
  if (discards_) return;
  const std::lock_guard lock(mutex_);
  std::error_code error;
  const std::string place = place_of(pattern.text());
  add_claim(part_,
            {place, shared_as,
             fmt::format("{} would be written twice; {}", pattern.text(),
                         pattern.has("camera") ? "give each output its own path"
                                               : "put {camera} in the path, or give each output its own")});
  for (const fs::path& path :
       claimed_earlier_.contains(place) ? std::vector<fs::path>() : pattern.existing()) {
    refuse_if_input(path);
    if (!overwrite && !overwrite_ && fs::is_regular_file(path, error)) {
      refuse("{} exists already; pass --overwrite, set overwrite: true, or put {{run}} in the path",
             path.string());
    }
  }
  refuse_if_unwritable(pattern.expand({.run = "run"}));
  // No two runs have the same name.
  if (!pattern.has("run")) add_exclusive(pattern.text());
}

void FileClaims::claim_replaceable(const fs::path& path) {
  const std::lock_guard lock(mutex_);
  add_replaceable(path);
  add_exclusive(path);
}

void FileClaims::claim_standard_output() {
  const fs::path path = "/dev/stdout";
  const std::lock_guard lock(mutex_);
  add_claim(part_, {"standard output", "",
                    "standard output takes only one feed of one output; of several cameras, choose one with "
                    "\"cameras\" or join them"});
  // /dev/null takes any number.
  std::error_code error;
  if (discards_ || fs::is_character_file(path, error)) return;
  if (fs::is_regular_file(path, error)) refuse_if_input(path);
  standard_output_ = inode_of(path);
  for (const fs::path& other : written_) refuse_if_standard_output(other);
}

void FileClaims::refuse_if_standard_output(const fs::path& path) const {
  if (standard_output_ && inode_of(path) == standard_output_)
    refuse("{} is standard output, where the video goes; name another file", path.string());
}

void FileClaims::claim_for_good(const fs::path& path) {
  if (std::error_code error; fs::is_other(path, error)) return;
  const std::string name = "for good: " + place_of(path);
  const std::lock_guard lock(mutex_);
  if (claimed_earlier_.contains(name) || claimed_earlier_.contains(place_of(path)))
    throw WouldReplace(
        fmt::format("it would replace {}, which this run has written; give it another name", path.string()));
  add_claim(part_, {name, "any", ""});
}

void FileClaims::add_exclusive(const fs::path& path) {
  std::error_code error;
  if (fs::is_character_file(path, error)) return;
  refuse_if_standard_output(path);
  written_.insert(path);
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path), error);
  if (!error && exclusive_.insert(canonical).second) reserve(canonical);
}

void FileClaims::reserve(const fs::path& path) {
  if (reservations_ && !reservations_->take(path))
    refuse("another camlane is writing {}; stop that one, or put {{run}} in the path", path.string());
}

void FileClaims::reserve() {
  const std::lock_guard lock(mutex_);
  reservations_.emplace();
  for (const fs::path& path : exclusive_) reserve(path);
}

void FileClaims::release() {
  const std::lock_guard lock(mutex_);
  reservations_.reset();
}

void FileClaims::add_replaceable(const fs::path& path) {
  std::error_code error;
  refuse_if_input(path);
  refuse_if_unwritable(path);
  if (!fs::is_other(path, error))
    add_claim(part_, {place_of(path), "", path.string() + " would be written twice"});
}

void FileClaims::claim_json(const fs::path& path) {
  const std::lock_guard lock(mutex_);
  add_replaceable(path);
  refuse_if_standard_output(path);
  written_.insert(path);
  char first = '{';
  if (std::error_code error;
      fs::is_regular_file(path, error) && path.extension() != ".json" && !path.native().starts_with("/dev/"))
    std::ifstream(path) >> first;
  if (first != '{' && !overwrite_)
    refuse("{} exists already and is not JSON; remove it, or name another file", path.string());
}

std::string FileClaims::run_name(const fs::path& folder) {
  const std::lock_guard lock(mutex_);
  std::string& name = run_names_[fs::absolute(folder / "").lexically_normal()];
  if (!name.empty()) return name;
  long counter = highest_run_in(folder) + 1;
  try {
    // One line a run, appended: a power cut can tear the last, but not lose the others.
    File runs(folder / ".camlane-runs", File::Mode::append);
    runs.lock();
    std::ifstream lines(runs.path());
    for (std::string line; std::getline(lines, line);)
      counter = std::max(counter, std::lround(parse_number(line.substr(0, 9)).value_or(0)) + 1);
    runs.write(fmt::format("\n{}", counter));
    runs.sync();
  } catch (const std::exception& error) {
    log::warn("cannot keep the run counter: {}", error.what());
  }
  name = fmt::format("{:06}_{}", counter, format_utc(started_utc_, "%Y%m%dT%H%M%SZ"));
  return name;
}

}  // namespace camlane::pipeline
