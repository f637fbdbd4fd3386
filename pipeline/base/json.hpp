#pragma once

#include <nlohmann/json.hpp>

namespace camlane::pipeline {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8, and must not make a report fail.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace camlane::pipeline
