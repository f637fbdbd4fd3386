#pragma once

#include <fstream>
#include <sstream>

#include "tools/common.hpp"

namespace camlane::tools {

/// 16 hex digits of FNV-1a. They are stored, so all releases must agree on them.
inline std::string digest_of(std::string_view bytes) {
  std::uint64_t hash = 14695981039346656037ULL;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 1099511628211ULL;
  return fmt::format("{:016x}", hash);
}

/// Empty if it cannot be read.
inline std::string bytes_of_file(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace camlane::tools
