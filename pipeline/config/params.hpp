#pragma once

#include <map>
#include <optional>
#include <variant>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

using ParamValue = std::variant<bool, double, std::string, std::vector<std::string>, std::vector<double>>;

/// A key, declared once. Validation, `camlane stages`, the JSON Schema and the reference page all read this.
struct ParamSpec {
  /// A `section` is a map or list that the caller reads itself.
  enum class Kind { boolean, integer, number, text, path, choice, names, numbers, section };

  std::string name;
  Kind kind;
  std::string help;
  std::optional<ParamValue> fallback = {};
  double min = 0;
  double max = 0;
  std::vector<std::string> choices = {};
  bool is_required = false;

  [[nodiscard]] ParamSpec required() const;
  /// What it takes, in words.
  [[nodiscard]] std::string expects() const;
  [[nodiscard]] std::string default_text() const;
};

using ParamTable = std::vector<ParamSpec>;

namespace param {
ParamSpec boolean(std::string name, std::optional<bool> fallback, std::string help);
ParamSpec integer(std::string name, std::optional<double> fallback, double min, double max, std::string help);
ParamSpec number(std::string name, std::optional<double> fallback, double min, double max, std::string help);
ParamSpec text(std::string name, std::string help);
ParamSpec path(std::string name, std::string help);
/// The first choice is the default.
ParamSpec choice(std::string name, std::vector<std::string> choices, std::string help);
ParamSpec optional_choice(std::string name, std::vector<std::string> choices, std::string help);
ParamSpec names(std::string name, std::string help);
ParamSpec numbers(std::string name, double min, double max, std::string help);
ParamSpec section(std::string name, std::string help);
}  // namespace param

/// Checked values, with the defaults filled in. Asking for one that `has` denies is a bug.
class Params {
 public:
  Params() = default;
  explicit Params(const ParamTable& table);

  /// Takes a map's values over those here. Unknown keys and wrong values go to `problems`.
  void read(const Node& map, const ParamTable& table, const std::string& context, Problems& problems);
  void set(const std::string& name, ParamValue value);

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  /// The keys that the user gave, even with a wrong value.
  [[nodiscard]] const std::vector<std::string>& given() const { return given_; }
  [[nodiscard]] bool flag(const std::string& name) const { return std::get<bool>(values_.at(name)); }
  [[nodiscard]] double number(const std::string& name) const { return std::get<double>(values_.at(name)); }
  [[nodiscard]] double number_or(const std::string& name, double fallback) const {
    return has(name) ? number(name) : fallback;
  }
  [[nodiscard]] int integer(const std::string& name) const { return static_cast<int>(number(name)); }
  [[nodiscard]] int integer_or(const std::string& name, int fallback) const {
    return has(name) ? integer(name) : fallback;
  }
  /// Empty if it was not given.
  [[nodiscard]] std::string text(const std::string& name) const {
    return has(name) ? std::get<std::string>(values_.at(name)) : "";
  }
  [[nodiscard]] std::vector<std::string> names(const std::string& name) const {
    return has(name) ? std::get<std::vector<std::string>>(values_.at(name)) : std::vector<std::string>();
  }
  [[nodiscard]] const std::vector<double>& numbers(const std::string& name) const {
    return std::get<std::vector<double>>(values_.at(name));
  }

 private:
  std::map<std::string, ParamValue> values_;
  std::vector<std::string> given_;
};

void check_required(const Params& params, const ParamTable& table, Place place, const std::string& context,
                    Problems& problems);

/// Defaults, then the map's values, then the check for what is required.
Params read_params(const Node& map, const ParamTable& table, const std::string& context, Problems& problems);

}  // namespace camlane::pipeline
