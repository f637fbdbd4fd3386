#include <cstdint>

#include "tests/fuzz/any_reader.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  camlane::tests::feed_any_reader({data, data + size});
  return 0;
}
