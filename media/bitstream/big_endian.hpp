#pragma once

#include <cstdint>
#include <string_view>

namespace camlane::media {

/// Of up to four bytes.
inline std::uint32_t read_big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

}  // namespace camlane::media
