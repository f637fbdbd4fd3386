#pragma once

#include "pipeline/config/params.hpp"

// Binds a config's keys to the members of a struct. A member's initial value is the key's default, and an
// empty `optional` has none.
namespace camlane::pipeline::param {

namespace detail {

template <class T>
struct Unwrapped {
  using Type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> {
  using Type = T;
};
/// A member's type, without its `optional`.
template <class Member>
using ValueOf = typename Unwrapped<Member>::Type;

/// `Stored` is the alternative of `ParamValue` that the key's kind gives.
template <class Stored, class Struct, class Member>
ParamSpec bind(ParamSpec spec, Member Struct::*member) {
  const Struct defaults = {};
  const std::optional<ValueOf<Member>> initial = defaults.*member;
  if (initial) spec.default_value = static_cast<Stored>(*initial);
  // Users cannot give empty text or an empty list, so those stand for no value.
  if constexpr (!std::is_arithmetic_v<Stored>) {
    if (initial && initial->empty()) spec.default_value.reset();
  }
  spec.defaults = defaults;
  spec.store = [member](std::any& values, const ParamValue& value) {
    std::any_cast<Struct&>(values).*member = static_cast<ValueOf<Member>>(std::get<Stored>(value));
  };
  return spec;
}

}  // namespace detail

template <class Struct, class Member>
ParamSpec flag(const char* name, Member Struct::*member, const std::string& help) {
  static_assert(std::is_same_v<detail::ValueOf<Member>, bool>);
  return detail::bind<bool>({name, ParamSpec::Kind::boolean, help}, member);
}

/// A whole number, if the member is one.
template <class Struct, class Member>
ParamSpec number(const char* name, Member Struct::*member, double min, double max, const std::string& help) {
  const ParamSpec::Kind kind =
      std::is_integral_v<detail::ValueOf<Member>> ? ParamSpec::Kind::integer : ParamSpec::Kind::number;
  return detail::bind<double>({name, kind, help, min, max}, member);
}

template <class Struct, class Member>
ParamSpec numbers(const char* name, Member Struct::*member, double min, double max, const std::string& help) {
  return detail::bind<std::vector<double>>({name, ParamSpec::Kind::numbers, help, min, max}, member);
}

/// `min` and `max` are for each coordinate.
template <class Struct>
ParamSpec polygons(const char* name, std::vector<Polygon> Struct::*member, double min, double max,
                   const std::string& help) {
  return detail::bind<std::vector<Polygon>>({name, ParamSpec::Kind::polygons, help, min, max}, member);
}

template <class Struct, class Member>
ParamSpec text(const char* name, Member Struct::*member, const std::string& help) {
  return detail::bind<std::string>({name, ParamSpec::Kind::text, help}, member);
}

/// A relative one starts at the folder of the file that it stands in.
template <class Struct>
ParamSpec path(const char* name, fs::path Struct::*member, const std::string& help) {
  return detail::bind<std::string>({name, ParamSpec::Kind::path, help}, member);
}

template <class Struct, class Member>
ParamSpec names(const char* name, Member Struct::*member, const std::string& help) {
  return detail::bind<std::vector<std::string>>({name, ParamSpec::Kind::names, help}, member);
}

/// The words that users may write, each with what it stands for.
template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Struct, class Member>
ParamSpec choice(const char* name, Member Struct::*member, const Choices<detail::ValueOf<Member>>& choices,
                 const std::string& help) {
  const Struct defaults = {};
  ParamSpec spec = {name, ParamSpec::Kind::choice, help};
  for (const auto& [word, meaning] : choices) {
    spec.choices.push_back(word);
    if (defaults.*member == meaning) spec.default_value = word;
  }
  spec.defaults = defaults;
  spec.store = [member, choices](std::any& values, const ParamValue& value) {
    for (const auto& [word, meaning] : choices) {
      if (word == std::get<std::string>(value)) std::any_cast<Struct&>(values).*member = meaning;
    }
  };
  return spec;
}

/// `members` are bound to a struct of their own.
inline ParamSpec map(const std::string& name, ParamTable members, const std::string& help) {
  return {.name = name, .kind = ParamSpec::Kind::map, .help = help, .members = std::move(members)};
}

/// `members` are bound to `Item`.
template <class Struct, class Item>
ParamSpec maps(const std::string& name, std::vector<Item> Struct::*member, ParamTable members,
               const std::string& help) {
  ParamSpec spec = {.name = name, .kind = ParamSpec::Kind::maps, .help = help, .members = std::move(members)};
  spec.defaults = Struct();
  spec.store_items = [member](std::any& values, const std::vector<Params>& items) {
    std::vector<Item>& list = std::any_cast<Struct&>(values).*member;
    list.clear();
    for (const Params& item : items) list.push_back(item.get<Item>());
  };
  return spec;
}

inline ParamSpec section(const std::string& name, const std::string& help) {
  return {name, ParamSpec::Kind::section, help};
}

}  // namespace camlane::pipeline::param
