#include "pipeline/config/params.hpp"

#include <algorithm>
#include <cmath>

#include "pipeline/base/errors.hpp"
#include "pipeline/base/secrets.hpp"

namespace camlane::pipeline {
namespace {

using ParamKind = ParamSpec::Kind;

/// Why a value was not taken.
struct BadValue {
  std::string reason;
};

/// Replaces each ${NAME}. Doing so after parsing means that a password may hold any character.
std::string expand_variables(const std::string& text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    if (text.compare(at, 3, "$${") == 0) {
      result += "${";
      at += 3;
    } else if (text.compare(at, 2, "${") == 0) {
      const std::size_t end = text.find('}', at);
      if (end == std::string::npos) throw BadValue{"has ${ with no }"};
      const std::string name = text.substr(at + 2, end - at - 2);
      const char* value = std::getenv(name.c_str());
      if (value == nullptr)
        throw BadValue{fmt::format("needs the environment variable {}, which is not set", name)};
      result += value;
      at = end + 1;
    } else {
      result += text[at++];
    }
  }
  return result;
}

[[noreturn]] void reject(const ParamSpec& spec, const std::string& found) {
  throw BadValue{fmt::format("must be {}, not {}", spec.expects(), found)};
}

std::string scalar_of(const Node& node, const ParamSpec& spec) {
  if (node.kind == Node::Kind::scalar) return expand_variables(node.text);
  if (node.is_map()) reject(spec, "a map; put quotes around a value that starts with {");
  reject(spec, node.is_list() ? "a list" : "nothing");
}

double number_of(const Node& node, const ParamSpec& spec) {
  const std::string text = scalar_of(node, spec);
  const std::optional<double> value = parse_number(text);
  std::string pointed = text;
  replace_all(pointed, ",", ".");
  if (!value && parse_number(pointed)) {
    throw BadValue{fmt::format(
        "is \"{}\", with a comma; write a decimal point ({}), and no thousands separator", text, pointed)};
  }
  const bool whole_enough = value && (spec.kind != ParamKind::integer || *value == std::floor(*value));
  if (!whole_enough || *value < spec.min || *value > spec.max) reject(spec, '"' + text + '"');
  return *value;
}

bool lies_on_one_line(const Polygon& polygon) {
  // Far less than a pixel of the largest picture, and far more than rounding gives.
  constexpr double kLeastArea = 1e-12;
  const std::array<double, 2>& origin = polygon[0];
  for (const auto& a : polygon) {
    for (const auto& b : polygon) {
      const double area = (a[0] - origin[0]) * (b[1] - origin[1]) - (a[1] - origin[1]) * (b[0] - origin[0]);
      if (area > kLeastArea) return false;
    }
  }
  return true;
}

Polygon polygon_of(const Node& node, const ParamSpec& spec) {
  if (!node.is_list()) reject(spec, node.is_map() ? "a list of maps" : "a list of single values");
  Polygon polygon;
  for (const Node& point : node.items) {
    if (!point.is_list() || point.items.size() != 2) reject(spec, "a polygon with a point that is no [x, y]");
    polygon.push_back({number_of(point.items[0], spec), number_of(point.items[1], spec)});
  }
  if (polygon.size() < 3 || polygon.size() > kMaxPolygonPoints) {
    throw BadValue{
        fmt::format("has a polygon of {} points; each takes 3 to {}", polygon.size(), kMaxPolygonPoints)};
  }
  if (lies_on_one_line(polygon)) throw BadValue{"has a polygon with no area: its points lie on one line"};
  return polygon;
}

std::vector<Polygon> polygons_of(const Node& node, const ParamSpec& spec) {
  if (!node.is_list()) reject(spec, node.is_map() ? "a map" : '"' + scalar_of(node, spec) + '"');
  // As with names, one alone needs no list around it.
  const bool starts_with_a_point = !node.items.empty() && node.items[0].is_list() &&
                                   !node.items[0].items.empty() &&
                                   node.items[0].items[0].kind == Node::Kind::scalar;
  if (starts_with_a_point) return {polygon_of(node, spec)};
  if (node.items.size() > kMaxPolygons)
    throw BadValue{fmt::format("has {} polygons, and takes at most {}", node.items.size(), kMaxPolygons)};
  std::vector<Polygon> polygons;
  polygons.reserve(node.items.size());
  for (const Node& item : node.items) polygons.push_back(polygon_of(item, spec));
  return polygons;
}

/// top-left may also be written Top_Left, "top left" or topleft.
std::string choice_of(const std::string& text, const ParamSpec& spec) {
  const auto letters = [](const std::string& word) {
    std::string kept = lower(word);
    std::erase_if(kept, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return kept;
  };
  for (const std::string& choice : spec.choices) {
    // The sign of -90 is no hyphen.
    if (parse_number(text) ? text == choice : letters(text) == letters(choice)) return choice;
  }
  // The nearest number would mislead, and a list of words would leave the map out.
  if (parse_number(text) || !spec.members.empty()) reject(spec, '"' + text + '"');
  throw BadValue{fmt::format("cannot be \"{}\"{}", text, suggest(lower(text), spec.choices))};
}

ParamValue value_of(const Node& node, const ParamSpec& spec, const fs::path& folder) {
  if (spec.kind == ParamKind::polygons) return polygons_of(node, spec);
  if (spec.kind == ParamKind::integer || spec.kind == ParamKind::number) return number_of(node, spec);
  if (spec.kind == ParamKind::names || spec.kind == ParamKind::numbers) {
    const std::vector<Node> items = node.is_list() ? node.items : std::vector{node};
    if (items.empty()) reject(spec, "an empty list");
    std::vector<std::string> names;
    std::vector<double> numbers;
    for (const Node& item : items) {
      if (spec.kind == ParamKind::names) names.push_back(scalar_of(item, spec));
      if (spec.kind == ParamKind::numbers) numbers.push_back(number_of(item, spec));
    }
    return spec.kind == ParamKind::names ? ParamValue(names) : ParamValue(numbers);
  }
  const std::string text = scalar_of(node, spec);
  if (text.empty()) reject(spec, "empty");
  if (spec.kind == ParamKind::text) return text;
  if (spec.kind == ParamKind::path) return resolve_path(folder, text).string();
  if (spec.kind == ParamKind::choice) return choice_of(text, spec);
  const std::string word = lower(text);
  if (contains({"true", "yes", "on", "y", "1"}, word)) return true;
  if (contains({"false", "no", "off", "n", "0"}, word)) return false;
  reject(spec, '"' + text + '"');
}

std::string describe_unknown_key(const Node& entry, const ParamTable& table) {
  // In {sigma: 1,5} the comma starts a new key, "5".
  if (entry.kind == Node::Kind::null && parse_number(entry.key)) {
    return fmt::format("\"{}\" follows a comma; write a decimal point, not a decimal comma", entry.key);
  }
  // It may be the rest of a password, so it is not shown.
  if (entry.key.find('@') != std::string::npos) return "a URI with a comma in it needs quotes";
  std::vector<std::string> known;
  for (const ParamSpec& spec : table) known.push_back(spec.name);
  if (entry.kind == Node::Kind::null && entry.key.find(':') != std::string::npos) {
    return fmt::format("\"{}\" needs a space after its colon", entry.key.substr(0, entry.key.find(':') + 1));
  }
  return fmt::format("unknown key \"{}\"{}", entry.key, suggest(entry.key, known));
}

}  // namespace

ParamSpec ParamSpec::required() const {
  ParamSpec copy = *this;
  copy.is_required = true;
  copy.default_value.reset();
  return copy;
}

ParamSpec ParamSpec::secret() const {
  ParamSpec copy = *this;
  copy.is_secret = true;
  return copy;
}

ParamSpec ParamSpec::written() const {
  ParamSpec copy = *this;
  copy.is_written = true;
  return copy;
}

ParamSpec ParamSpec::naming_code() const {
  ParamSpec copy = *this;
  copy.names_code = true;
  return copy;
}

ParamSpec ParamSpec::tunable() const {
  ParamSpec copy = *this;
  copy.is_tunable = true;
  return copy;
}

ParamSpec ParamSpec::or_map(std::vector<ParamSpec> keys) const {
  ParamSpec copy = *this;
  copy.members = std::move(keys);
  return copy;
}

ParamSpec ParamSpec::replayed_as(InReplay how) const {
  ParamSpec copy = *this;
  copy.in_replay = how;
  return copy;
}

std::string ParamSpec::expects() const {
  switch (kind) {
    case Kind::boolean: return "true or false";
    case Kind::integer: return fmt::format("a whole number from {:.0f} to {:.0f}", min, max);
    case Kind::number: return fmt::format("a number from {:.10g} to {:.10g}", min, max);
    case Kind::numbers: return fmt::format("a list of numbers from {:.10g} to {:.10g}", min, max);
    case Kind::polygons:
      return fmt::format("a list of polygons, each a list of [x, y] from {:.10g} to {:.10g}", min, max);
    case Kind::text: return "text";
    case Kind::path: return "a path";
    case Kind::choice: return join(choices, " or ") + (members.empty() ? "" : " or a map");
    case Kind::names: return "a name or a list of names";
    case Kind::map: return "a map";
    case Kind::maps: return "a list of maps";
    default: return "a section";
  }
}

std::string ParamSpec::default_text() const {
  if (!default_value) return is_required ? "required" : "";
  if (kind == Kind::boolean) return std::get<bool>(*default_value) ? "true" : "false";
  if (kind == Kind::choice || kind == Kind::text || kind == Kind::path)
    return std::get<std::string>(*default_value);
  if (kind == Kind::names) return join(std::get<std::vector<std::string>>(*default_value));
  if (kind == Kind::numbers) {
    std::vector<std::string> numbers;
    for (const double number : std::get<std::vector<double>>(*default_value))
      numbers.push_back(fmt::format("{:.10g}", number));
    return join(numbers);
  }
  return fmt::format("{:.10g}", std::get<double>(*default_value));
}

ParamTable concatenate(std::initializer_list<ParamTable> tables) {
  ParamTable all;
  for (const ParamTable& table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

const ParamSpec* find_param(const ParamTable& table, std::string_view name) {
  for (const ParamSpec& spec : table) {
    if (spec.name == name) return &spec;
  }
  return nullptr;
}

Params::Params(const ParamTable& table) {
  for (const ParamSpec& spec : table) {
    if (spec.defaults.has_value()) structs_.try_emplace(spec.defaults.type(), spec.defaults);
    merge(Params(spec.members));
  }
}

const std::any& Params::find(std::type_index type) const {
  const auto found = structs_.find(type);
  if (found == structs_.end())
    throw std::logic_error(fmt::format("no table of parameters is bound to {}", type.name()));
  return found->second;
}

void Params::read(const Node& map, const ParamTable& table, const std::string& context, Problems& problems) {
  if (map.kind == Node::Kind::null) return;
  if (!map.is_map()) {
    problems.add(map.place, context, "expected keys and values, as in {key: value}");
    return;
  }
  for (const Node& entry : map.items) {
    const ParamSpec* spec = find_param(table, entry.key);
    if (spec == nullptr) {
      // As in Compose files, x- keys hold anchors for later use.
      if (!context.empty() || !entry.key.starts_with("x-"))
        problems.add(entry.key_place, context, describe_unknown_key(entry, table));
      continue;
    }
    given_.push_back(entry.key);
    if (spec->kind == ParamKind::section) continue;
    if (spec->kind == ParamKind::maps) {
      read_maps(entry, *spec, context, problems);
      continue;
    }
    if (spec->kind == ParamKind::map || (entry.is_map() && !spec->members.empty())) {
      read_map(entry, *spec, context, problems);
      continue;
    }
    try {
      const fs::path folder =
          spec->is_written ? problems.output_folder(entry.place) : problems.folder(entry.place);
      const ParamValue value = value_of(entry, *spec, folder);
      values_.erase(entry.key);
      if (value != spec->default_value) values_.emplace(entry.key, value);
      if (spec->is_secret) keep_secret(std::get<std::string>(value));
      spec->store(structs_.at(spec->defaults.type()), value);
    } catch (const BadValue& bad) {
      problems.add(entry.place, context, fmt::format("\"{}\" {}", entry.key, bad.reason));
    }
  }
}

void Params::read_map(const Node& map, const ParamSpec& spec, const std::string& context,
                      Problems& problems) {
  Params members = read_params(map, spec.members, context + "." + spec.name, problems);
  std::erase_if(values_, [&](const auto& entry) { return entry.first.starts_with(spec.name + "."); });
  for (const auto& [key, value] : members.values_) values_.emplace(spec.name + "." + key, value);
  for (auto& [type, values] : members.structs_) structs_[type] = std::move(values);
}

void Params::read_maps(const Node& list, const ParamSpec& spec, const std::string& context,
                       Problems& problems) {
  if (!list.is_list() || list.items.empty() || list.items.size() > kMaxMapsInList) {
    problems.add(list.place, context,
                 fmt::format("\"{}\" must be a list of 1 to {} maps", spec.name, kMaxMapsInList));
    return;
  }
  std::erase_if(values_, [&](const auto& entry) { return entry.first.starts_with(spec.name + "."); });
  std::vector<Params> items;
  for (const Node& item : list.items) {
    const std::size_t index = items.size();
    items.push_back(
        read_params(item, spec.members, fmt::format("{}.{}[{}]", context, spec.name, index), problems));
    for (const auto& [key, value] : items.back().values_)
      values_.emplace(fmt::format("{}.{}.{}", spec.name, index, key), value);
  }
  spec.store_items(structs_.at(spec.defaults.type()), items);
}

void check_required(const Params& params, const ParamTable& table, Place place, const std::string& context,
                    Problems& problems) {
  for (const ParamSpec& spec : table) {
    if (spec.is_required && !contains(params.given(), spec.name))
      problems.add(place, context, fmt::format("\"{}\" is missing. {}", spec.name, spec.help));
  }
}

Params read_params(const Node& map, const ParamTable& table, const std::string& context, Problems& problems) {
  Params params(table);
  params.read(map, table, context, problems);
  if (map.is_map() || map.kind == Node::Kind::null)
    check_required(params, table, map.place, context, problems);
  return params;
}

}  // namespace camlane::pipeline
