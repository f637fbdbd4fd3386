#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/base/text.hpp"

namespace camlane::pipeline {

namespace fs = std::filesystem;

/// Where something was typed. Line 0 is the command line.
struct Place {
  int line = 0;
  int column = 0;
};

/// A YAML document with its aliases and merge keys resolved.
struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text = {};
  /// A list's items, or a map's values.
  std::vector<Node> items = {};
  Place place = {};
  /// For a value in a map.
  std::string key = {};
  Place key_place = {};

  static Node scalar(std::string text) { return {Kind::scalar, std::move(text)}; }
  static Node numbers(const std::vector<double>& values);

  [[nodiscard]] bool is_map() const { return kind == Kind::map; }
  [[nodiscard]] bool is_list() const { return kind == Kind::list; }
  [[nodiscard]] const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  /// The value under this key, added if need be. A null node becomes a map.
  Node& operator[](const std::string& name);
  void set(const std::string& name, Node value);
  void erase(std::string_view name);
};

/// Gathers a file's errors, so that they are reported together.
class Problems {
 public:
  /// The folders are those of `Overrides`.
  explicit Problems(fs::path file, fs::path working_folder = {}, fs::path output_folder = {})
      : file_(std::move(file)),
        working_folder_(std::move(working_folder)),
        output_folder_(std::move(output_folder)) {}

  /// "cams.yaml:12:5: stages[1] (bilateral)"
  [[nodiscard]] std::string where(Place place, const std::string& context) const;
  /// The folder that a relative path typed at this place starts from.
  [[nodiscard]] fs::path folder(Place place) const {
    return place.line == 0 || !file_.has_parent_path() ? working_folder_
                                                       : working_folder_ / file_.parent_path();
  }
  /// The same for a path that is written to.
  [[nodiscard]] fs::path output_folder(Place place) const {
    return output_folder_.empty() ? folder(place) : output_folder_;
  }

  void add(Place place, const std::string& context, const std::string& message);
  /// Throws a Refusal that lists them, if there are any.
  void refuse_if_any() const;

 private:
  fs::path file_;
  fs::path working_folder_;
  fs::path output_folder_;
  std::vector<std::pair<int, std::string>> lines_;
};

inline constexpr std::size_t kMaxTextFileBytes = 1 << 20;
inline constexpr int kMaxYamlDepth = 32;
inline constexpr int kMaxYamlNodes = 100'000;

/// A small text file as UTF-8. `what` names its kind in errors.
std::string read_text_file(const fs::path& path, const std::string& what);
/// The same for a file's bytes.
std::string text_of_file(std::string bytes, const fs::path& path, const std::string& what);

/// Syntax errors and broken limits are refused at once. Keys given twice go to `problems`.
Node parse_yaml(const std::string& text, Problems& problems);
/// On one line.
std::string to_yaml(const Node& node);

/// Text in which nothing is taken for a variable.
std::string without_variables(std::string text);

/// Resolves `~/`, and starts a relative path at `folder`.
fs::path resolve_path(const fs::path& folder, const std::string& path);

}  // namespace camlane::pipeline
