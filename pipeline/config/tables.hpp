#pragma once

#include "pipeline/config/params.hpp"

namespace camlane::pipeline {

inline constexpr int kConfigVersion = 1;
inline constexpr std::size_t kMaxCameras = 256;
inline constexpr std::size_t kMaxStages = 128;
inline constexpr std::size_t kMaxOutputs = 256;

/// The keys of "" (the top level), "cameras", "stages" (those all types share), "outputs", "sync", "log",
/// "record" or "web".
const ParamTable& table_of(const std::string& section);

}  // namespace camlane::pipeline
