#include "pipeline/run/overload_warning.hpp"

#include <gtest/gtest.h>

namespace camlane::tests {
namespace {

TEST(OverloadWarning, ComesOnceInEachSpellAndNotForScatteredDrops) {
  pipeline::OverloadWarning warning;
  pipeline::Nanos time = 0;
  const auto warnings_in = [&](int drops, int seconds_apart) {
    int warnings = 0;
    for (int i = 0; i < drops; ++i) {
      time += seconds_apart * pipeline::kSecond;
      warnings += warning.note_drop(time) ? 1 : 0;
    }
    return warnings;
  };
  EXPECT_EQ(warnings_in(100, 1), 1);
  EXPECT_EQ(warnings_in(100, 61), 0);
  EXPECT_EQ(warnings_in(100, 1), 1);
}

}  // namespace
}  // namespace camlane::tests
