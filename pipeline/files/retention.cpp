#include "pipeline/files/retention.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "pipeline/base/log.hpp"
#include "pipeline/files/file.hpp"

namespace camlane::pipeline {
namespace {

constexpr std::string_view kLedgerHeader = "camlane-files 1";

/// FNV-1a, which stays the same in every release, as std::hash need not.
std::uint32_t stable_hash(const std::string& text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619U;
  return hash;
}

fs::path within(const fs::path& root, const fs::path& file) {
  return fs::absolute(file).lexically_normal().lexically_proximate(
      fs::absolute(root / ".").lexically_normal());
}

}  // namespace

Retention::Retention(fs::path root, const std::string& owner, std::optional<double> max_gb,
                     std::function<void(const fs::path&)> removed)
    : root_(root.empty() ? "." : std::move(root)),
      ledger_name_(fmt::format(".camlane-files-{:08x}", stable_hash(owner))),
      max_gb_(max_gb),
      removed_(std::move(removed)) {}

void Retention::set_limit(std::optional<double> max_gb) {
  const std::lock_guard turn(enforcing_);
  max_gb_ = max_gb;
}

void Retention::take_ledger() {
  if (ledger_lock_ && ledger_lock_->is_in_place()) return;
  ledger_lock_.reset();
  // Writers that are at work in one place together each take the first ledger that is free.
  for (int number = 1; !ledger_lock_; ++number) {
    ledger_ = root_ / (ledger_name_ + (number == 1 ? "" : fmt::format("-{}", number)));
    auto lock = std::make_unique<File>(ledger_.string() + ".lock", File::Mode::append);
    if (lock->try_lock()) ledger_lock_ = std::move(lock);
  }
  // If the folder was deleted, files that were spared are still to be counted.
  ledger_is_stale_ |= !files_.empty();
  std::erase_if(files_, [&](const Kept& kept) { return !kept.is_open && size_of(kept.name) == 0; });
  std::set<fs::path> known;
  for (const Kept& kept : files_) known.insert(kept.name);
  std::vector<fs::path> names;
  std::ifstream lines(ledger_);
  for (std::string line; std::getline(lines, line);) {
    const fs::path name = fs::path(line).lexically_normal();
    std::error_code error;
    if (name.empty() || name.is_absolute() || *name.begin() == ".." ||
        !fs::is_regular_file(root_ / name, error))
      continue;
    names.push_back(name);
  }
  // A name is listed again each time that it is written, and is as old as its last line.
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    if (known.insert(*name).second) files_.push_front({*name, size_of(*name)});
  }
}

std::uintmax_t Retention::size_of(const fs::path& name) const {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(root_ / name, error);
  return error ? 0 : bytes;
}

void Retention::opened(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  const fs::path name = within(root_, file);
  take_ledger();
  ledger_changed_ = true;
  std::erase_if(files_, [&](const Kept& kept) { return kept.name == name; });
  // First, so that even if the disk is too full for its line, the file before is no longer the newest.
  files_.push_back({.name = name, .is_open = true});
  File ledger(ledger_, File::Mode::append);
  const bool is_new = ledger.is_empty();
  ledger_is_stale_ |= is_new && files_.size() > 1;
  ledger.write(fmt::format("{}\n{}", is_new ? kLedgerHeader : "", name.string()));
}

void Retention::closed(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  const fs::path name = within(root_, file);
  for (Kept& kept : files_) {
    if (kept.is_open && kept.name == name) kept = {name, size_of(name)};
  }
}

void Retention::enforce() {
  const std::lock_guard turn(enforcing_);
  remove_excess(true);
  std::unique_lock lock(mutex_);
  if (!ledger_changed_ && !ledger_is_stale_) return;
  ledger_changed_ = false;
  const bool is_stale = ledger_is_stale_;
  const fs::path ledger = ledger_;
  std::string text(kLedgerHeader);
  for (const Kept& kept : files_) text += "\n" + kept.name.string();
  lock.unlock();
  if (is_stale) {
    replace_file(ledger, text, true);
  } else if (std::error_code error; fs::exists(ledger, error)) {
    File(ledger, File::Mode::append).sync();
  }
  lock.lock();
  // A name that was appended meanwhile may have gone to the file that was replaced.
  ledger_is_stale_ &= ledger_changed_;
}

void Retention::make_room() {
  const std::lock_guard turn(enforcing_);
  if (!max_gb_) return;
  {
    const std::lock_guard lock(mutex_);
    take_ledger();
  }
  remove_excess(false);
}

void Retention::remove_excess(bool keeps_newest) {
  if (!max_gb_) return;
  std::unique_lock lock(mutex_);
  const std::vector<fs::path> oldest = take_oldest(keeps_newest);
  ledger_is_stale_ |= !oldest.empty();
  lock.unlock();
  for (const fs::path& name : oldest) remove(name);
}

std::vector<fs::path> Retention::take_oldest(bool keeps_newest) {
  double total = 0;
  for (Kept& kept : files_) {
    if (kept.is_open) kept.bytes = size_of(kept.name);
    total += static_cast<double>(kept.bytes);
  }
  std::vector<fs::path> taken;
  for (auto oldest = files_.begin(); total > *max_gb_ * 1e9 && oldest != files_.end();) {
    if (oldest->is_open || (keeps_newest && oldest + 1 == files_.end())) {
      ++oldest;
      continue;
    }
    taken.push_back(oldest->name);
    total -= static_cast<double>(oldest->bytes);
    oldest = files_.erase(oldest);
  }
  return taken;
}

void Retention::remove(const fs::path& name) {
  const fs::path path = root_ / name;
  std::error_code error;
  fs::remove(path, error);
  if (error) {
    log::warn("max_gb: cannot remove {}: {}", path.string(), error.message());
    return;
  }
  log::debug("max_gb: removed {}", path.string());
  if (removed_) removed_(path);
  // Only empty folders can go, and not one in which a file is just being made.
  const std::lock_guard lock(mutex_);
  for (fs::path folder = name.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    const auto is_open_in_it = [&](const Kept& kept) {
      return kept.is_open && kept.name.native().starts_with(folder.native() + "/");
    };
    if (std::any_of(files_.begin(), files_.end(), is_open_in_it) || !fs::remove(root_ / folder, error))
      return;
  }
}

}  // namespace camlane::pipeline
