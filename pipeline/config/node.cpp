#include "pipeline/config/node.hpp"

#include <iconv.h>

#include <algorithm>
#include <fstream>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {

std::string from_utf16(std::string bytes, const fs::path& path) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse("{}: this system cannot read UTF-16; save it as UTF-8", path.string());
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) refuse("{}: its UTF-16 is damaged at byte {}", path.string(), bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

Node Node::numbers(const std::vector<double>& values) {
  Node list = {Kind::list};
  for (const double value : values) list.items.push_back(scalar(fmt::format("{}", value)));
  return list;
}

const Node* Node::find(std::string_view name) const {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Node& item) { return item.key == name; });
  return is_map() && found != items.end() ? &*found : nullptr;
}

Node* Node::find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }

Node& Node::operator[](const std::string& name) {
  if (kind == Kind::null) kind = Kind::map;
  if (Node* found = find(name)) return *found;
  return items.emplace_back(Node{.key = name});
}

void Node::set(const std::string& name, Node value) {
  value.key = name;
  (*this)[name] = std::move(value);
}

void Node::erase(std::string_view name) {
  std::erase_if(items, [&](const Node& item) { return item.key == name; });
}

std::string Problems::where(Place place, const std::string& context) const {
  const std::string start =
      place.line == 0 ? "command line" : fmt::format("{}:{}:{}", file_.string(), place.line, place.column);
  return context.empty() ? start : start + ": " + context;
}

void Problems::add(Place place, const std::string& context, const std::string& message) {
  constexpr std::size_t kMostShown = 100;
  constexpr std::size_t kLongest = 600;
  std::pair line(place.line,
                 (where(place, context.substr(0, kLongest)) + ": " + message.substr(0, kLongest)));
  if (std::find(lines_.begin(), lines_.end(), line) == lines_.end()) lines_.push_back(std::move(line));
  if (lines_.size() == kMostShown) refuse_if_any();
}

void Problems::refuse_if_any() const {
  if (lines_.empty()) return;
  auto sorted = lines_;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<std::string> lines;
  lines.reserve(sorted.size());
  for (const auto& [number, line] : sorted) lines.push_back(line);
  throw Refusal(join(lines, "\n"));
}

std::string read_text_file(const fs::path& path, const std::string& what) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse("{} is a folder, not a {}", path.string(), what);
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("cannot read the {} {}: {}", what, path.string(), errno_text());
  std::string text(kMaxTextFileBytes + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  return text_of_file(std::move(text), path, what);
}

std::string text_of_file(std::string bytes, const fs::path& path, const std::string& what) {
  std::string text = std::move(bytes);
  if (text.size() > kMaxTextFileBytes)
    refuse("{}: too large; the limit for a {} is 1 MiB", path.string(), what);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text, path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos)
    refuse("{}: not a text file, so not a {}; save it as UTF-8", path.string(), what);
  std::string unix_text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') unix_text += text[i] == '\r' ? '\n' : text[i];
  }
  return unix_text;
}

std::string without_variables(std::string text) {
  replace_all(text, "${", "$${");
  return text;
}

fs::path resolve_path(const fs::path& folder, const std::string& path) {
  const char* home = std::getenv("HOME");
  if (home != nullptr && (path == "~" || path.starts_with("~/"))) return home + path.substr(1);
  return folder / path;
}

}  // namespace camlane::pipeline
