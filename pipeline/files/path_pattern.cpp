#include "pipeline/files/path_pattern.hpp"

#include <algorithm>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {

/// Such as 20260101T080000.250Z.
std::string time_in_a_name(Nanos utc) {
  std::string text = iso_utc(utc);
  std::erase(text, '-');
  std::erase(text, ':');
  return text;
}

/// A 0 stands for any digit.
constexpr std::string_view kTimeShape = "00000000T000000.000Z";

bool starts_with_a_time(std::string_view text) {
  const auto fits = [](char shape, char letter) {
    return shape == '0' ? letter >= '0' && letter <= '9' : letter == shape;
  };
  return text.size() >= kTimeShape.size() &&
         std::equal(kTimeShape.begin(), kTimeShape.end(), text.begin(), fits);
}

}  // namespace

PathPattern::PathPattern(const fs::path& folder, const std::string& pattern, std::string camera,
                         const std::vector<std::string>& allowed)
    : camera_(std::move(camera)) {
  const bool from_home = pattern.starts_with("~/");
  const fs::path start = pattern.starts_with('/') ? fs::path()
                                                  : resolve_path(folder, from_home        ? "~/"
                                                                         : folder.empty() ? "./"
                                                                                          : "");
  parts_.push_back({start.string()});
  for (std::size_t at = from_home ? 2 : 0; at < pattern.size(); ++at) {
    const std::size_t end = pattern[at] == '{' ? pattern.find('}', at) : std::string::npos;
    if (end == std::string::npos) {
      parts_.back().text += pattern[at];
      continue;
    }
    const std::string name = pattern.substr(at + 1, end - at - 1);
    if (!contains(allowed, name))
      refuse("{{{}}} has no meaning in \"{}\"{}", name, pattern, suggest(name, allowed));
    parts_.push_back({name, true});
    parts_.emplace_back();
    at = end;
  }
}

bool PathPattern::has(const std::string& placeholder) const {
  return std::any_of(parts_.begin(), parts_.end(),
                     [&](const Part& part) { return part.is_placeholder && part.text == placeholder; });
}

void PathPattern::append_to_stem(const std::string& placeholder) {
  std::string& tail = parts_.back().text;
  const std::size_t dot = std::min(tail.rfind('.'), tail.size());
  const std::string extension = tail.substr(dot);
  tail = tail.substr(0, dot) + "_";
  parts_.push_back({placeholder, true});
  parts_.push_back({extension});
}

fs::path PathPattern::expand(const Values& values) const {
  std::string path;
  for (const auto& [text, is_placeholder] : parts_) {
    if (!is_placeholder) {
      path += text;
    } else if (text == "frame" || text == "segment") {
      path += fmt::format("{:06}", text == "frame" ? values.frame : values.segment);
    } else if (text == "time") {
      path += time_in_a_name(values.time);
    } else {
      path += text == "run" ? values.run : camera_;
    }
  }
  return fs::path(path).lexically_normal();
}

fs::path PathPattern::root() const { return fs::path(parts_[0].text).parent_path(); }

std::string PathPattern::text() const {
  std::string path;
  for (const auto& [text, is_placeholder] : parts_)
    path += !is_placeholder ? text : text == "camera" ? camera_ : "{" + text + "}";
  return fs::path(path).lexically_normal().string();
}

bool PathPattern::matches(std::string_view path, std::size_t part) const {
  if (part == parts_.size()) return path.empty();
  const auto& [text, is_placeholder] = parts_[part];
  if (!is_placeholder || text == "camera") {
    const std::string& literal = is_placeholder ? camera_ : text;
    return path.starts_with(literal) && matches(path.substr(literal.size()), part + 1);
  }
  if (text == "time") return starts_with_a_time(path) && matches(path.substr(kTimeShape.size()), part + 1);
  const std::size_t digits = std::min(path.find_first_not_of("0123456789"), path.size());
  for (std::size_t length = 6; length <= digits; ++length) {
    if (matches(path.substr(length), part + 1)) return true;
  }
  return false;
}

std::vector<fs::path> PathPattern::existing() const {
  std::vector<fs::path> found;
  std::error_code error;
  if (has("run")) return found;
  if (!has("frame") && !has("segment") && !has("time")) {
    if (fs::exists(expand({}), error)) found.push_back(expand({}));
    return found;
  }
  std::ptrdiff_t depth = 0;
  for (std::size_t i = 1; i < parts_.size(); ++i)
    depth += std::count(parts_[i].text.begin(), parts_[i].text.end(), '/');
  const auto options =
      fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(root(), options, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry.depth() >= depth) entry.disable_recursion_pending();
    if (matches(entry->path().native())) found.push_back(entry->path().lexically_normal());
  }
  return found;
}

}  // namespace camlane::pipeline
