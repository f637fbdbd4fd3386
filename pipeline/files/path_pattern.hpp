#pragma once

#include <map>

#include "pipeline/base/clock.hpp"
#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// An output's path, with {camera}, {frame}, {run}, {segment} and {time}. Values put in are never read as
/// placeholders.
class PathPattern {
 public:
  struct Values {
    std::int64_t frame = 0;
    std::int64_t segment = 0;
    std::string run = {};
    /// In UTC.
    Nanos time = 0;
  };

  /// Refuses a placeholder that is not `allowed`. `folder` is taken as it is.
  PathPattern(const fs::path& folder, const std::string& pattern, std::string camera,
              const std::vector<std::string>& allowed);

  [[nodiscard]] bool has(const std::string& placeholder) const;
  /// Adds `_{placeholder}` before the extension.
  void append_to_stem(const std::string& placeholder);

  [[nodiscard]] fs::path expand(const Values& values) const;
  /// The deepest folder that is the same for all cameras, runs and frames.
  [[nodiscard]] fs::path root() const;
  /// With the camera put in, and the rest left as placeholders.
  [[nodiscard]] std::string text() const;
  /// The files there now that it could also write.
  [[nodiscard]] std::vector<fs::path> existing() const;

 private:
  struct Part {
    std::string text;
    bool is_placeholder = false;
  };

  [[nodiscard]] bool matches(std::string_view path, std::size_t part = 0) const;

  std::vector<Part> parts_;
  std::string camera_;
};

}  // namespace camlane::pipeline
