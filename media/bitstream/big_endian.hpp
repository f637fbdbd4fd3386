#pragma once

#include <cstdint>
#include <string_view>

namespace camlane::media {

/// Of as many bytes as the number holds.
template <class Number = std::uint32_t>
Number read_big_endian(std::string_view bytes) {
  Number value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

}  // namespace camlane::media
