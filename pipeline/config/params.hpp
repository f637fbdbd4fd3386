#pragma once

#include <any>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <typeindex>
#include <variant>

#include "pipeline/config/node.hpp"

namespace camlane::pipeline {

/// Its corners in order, each as x and y.
using Polygon = std::vector<std::array<double, 2>>;

inline constexpr int kMaxPolygons = 255;
inline constexpr int kMaxPolygonPoints = 1000;
inline constexpr int kMaxMapsInList = 256;

using ParamValue = std::variant<bool, double, std::string, std::vector<std::string>, std::vector<double>,
                                std::vector<Polygon>>;
/// By key. One inside a map is "map.key", and one inside a list of maps "list.0.key".
using ParamValues = std::map<std::string, ParamValue>;

/// What `replay` and `profile` do with a key, so that they are safe on a production config.
enum class InReplay { kept, ignored, only_from_command_line };

class Params;

/// A key, declared once and bound to a member of a struct; param_binding.hpp makes them. Validation,
/// `camlane stages`, the JSON Schema and the reference page all read this.
struct ParamSpec {
  /// A `map` has keys of its own, and `maps` is a list of such. A `section` is a map or list that the caller
  /// reads itself.
  enum class Kind {
    boolean,
    integer,
    number,
    text,
    path,
    choice,
    names,
    numbers,
    polygons,
    map,
    maps,
    section
  };

  std::string name;
  Kind kind;
  std::string help;
  double min = 0;
  double max = 0;
  std::vector<std::string> choices = {};
  std::optional<ParamValue> default_value = {};
  bool is_required = false;
  bool is_secret = false;
  bool is_written = false;
  /// Its value picks code to run, so no request may set it.
  bool names_code = false;
  /// A running stage takes a new value through `Stage::retune`, and nothing is planned again.
  bool is_tunable = false;
  InReplay in_replay = InReplay::kept;
  /// The keys of a `map`, of each of `maps`, or of a map that may stand in place of a `choice`.
  std::vector<ParamSpec> members = {};

  /// The struct with its defaults, and how a checked value goes into it.
  std::any defaults = {};
  std::function<void(std::any& values, const ParamValue& value)> store = {};
  std::function<void(std::any& values, const std::vector<Params>& items)> store_items = {};

  [[nodiscard]] ParamSpec required() const;
  /// Its value is kept out of the log.
  [[nodiscard]] ParamSpec secret() const;
  /// For a path that the run writes to, which `Overrides::output_folder` moves.
  [[nodiscard]] ParamSpec written() const;
  [[nodiscard]] ParamSpec naming_code() const;
  [[nodiscard]] ParamSpec tunable() const;
  /// For a choice: a map with these keys, which are bound to a struct of their own, may be given instead.
  [[nodiscard]] ParamSpec or_map(std::vector<ParamSpec> keys) const;
  [[nodiscard]] ParamSpec replayed_as(InReplay how) const;

  /// What it takes, in words.
  [[nodiscard]] std::string expects() const;
  [[nodiscard]] std::string default_text() const;
};

using ParamTable = std::vector<ParamSpec>;

ParamTable concatenate(std::initializer_list<ParamTable> tables);
/// Null if the table has no such key.
const ParamSpec* find_param(const ParamTable& table, std::string_view name);

/// Checked values: one struct of each type that a table binds.
class Params {
 public:
  Params() = default;
  /// With the defaults.
  explicit Params(const ParamTable& table);

  /// Takes a map's values over those here. Unknown keys and wrong values go to `problems`.
  void read(const Node& map, const ParamTable& table, const std::string& context, Problems& problems);
  /// The keys that the user gave, even with a wrong value.
  [[nodiscard]] const std::vector<std::string>& given() const { return given_; }
  /// Those that are not the default. Two sets of parameters mean the same if these are equal.
  [[nodiscard]] const ParamValues& values() const { return values_; }

  template <class Struct>
  [[nodiscard]] bool has() const {
    return structs_.contains(typeid(Struct));
  }
  /// Asking for a struct that the table does not bind is a bug, and throws.
  template <class Struct>
  [[nodiscard]] const Struct& get() const {
    return std::any_cast<const Struct&>(find(typeid(Struct)));
  }
  /// Adds the struct if it is not there.
  template <class Struct>
  Struct& edit() {
    return std::any_cast<Struct&>(structs_.try_emplace(typeid(Struct), Struct()).first->second);
  }
  /// Removes the struct, for an owner that keeps it itself.
  template <class Struct>
  Struct take() {
    Struct values = get<Struct>();
    structs_.erase(typeid(Struct));
    return values;
  }
  void merge(Params other) { structs_.merge(other.structs_); }

 private:
  [[nodiscard]] const std::any& find(std::type_index type) const;
  void read_map(const Node& map, const ParamSpec& spec, const std::string& context, Problems& problems);
  void read_maps(const Node& list, const ParamSpec& spec, const std::string& context, Problems& problems);

  std::map<std::type_index, std::any> structs_;
  std::vector<std::string> given_;
  ParamValues values_;
};

void check_required(const Params& params, const ParamTable& table, Place place, const std::string& context,
                    Problems& problems);
/// Defaults, then the map's values, then the check for what is required.
Params read_params(const Node& map, const ParamTable& table, const std::string& context, Problems& problems);

}  // namespace camlane::pipeline
