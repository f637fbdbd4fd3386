#include "pipeline/files/retention.hpp"

#include <algorithm>
#include <fstream>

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
      ledger_(root_ / fmt::format(".camlane-files-{:08x}", stable_hash(owner))),
      max_gb_(max_gb),
      removed_(std::move(removed)) {
  std::ifstream lines(ledger_);
  for (std::string line; std::getline(lines, line);) {
    const fs::path name = fs::path(line).lexically_normal();
    std::error_code error;
    if (name.empty() || name.is_absolute() || *name.begin() == ".." ||
        !fs::is_regular_file(root_ / name, error))
      continue;
    files_.push_back({name, size_of(name)});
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
  std::erase_if(files_, [&](const Kept& kept) { return kept.name == name; });
  File ledger(ledger_, File::Mode::append);
  ledger.write(fmt::format("{}\n{}", fs::is_empty(ledger_) ? kLedgerHeader : "", name.string()));
  files_.push_back({name, 0, true});
}

void Retention::closed(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  const fs::path name = within(root_, file);
  for (Kept& kept : files_) {
    if (kept.is_open && kept.name == name) kept = {name, size_of(name)};
  }
}

void Retention::enforce() {
  const std::lock_guard lock(mutex_);
  const std::size_t before = files_.size();
  if (max_gb_) remove_oldest();
  if (files_.empty()) return;
  if (files_.size() == before) return File(ledger_, File::Mode::append).sync();
  std::string text(kLedgerHeader);
  for (const Kept& kept : files_) text += "\n" + kept.name.string();
  replace_file(ledger_, text, true);
}

void Retention::remove_oldest() {
  double total = 0;
  for (Kept& kept : files_)
    total += static_cast<double>(kept.is_open ? kept.bytes = size_of(kept.name) : kept.bytes);
  for (auto oldest = files_.begin();
       total > *max_gb_ * 1e9 && oldest != files_.end() && oldest + 1 != files_.end();) {
    if (oldest->is_open) {
      ++oldest;
      continue;
    }
    const fs::path path = root_ / oldest->name;
    std::error_code error;
    fs::remove(path, error);
    if (error) log::warn("max_gb: cannot remove {}: {}", path.string(), error.message());
    log::debug("max_gb: removed {}", path.string());
    if (removed_) removed_(path);
    // Only empty folders can go.
    for (fs::path folder = oldest->name.parent_path(); !folder.empty() && fs::remove(root_ / folder, error);)
      folder = folder.parent_path();
    total -= static_cast<double>(oldest->bytes);
    oldest = files_.erase(oldest);
  }
}

}  // namespace camlane::pipeline
