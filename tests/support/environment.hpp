#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

namespace camlane::tests {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

/// Each can be moved by a variable, for tests that were packed for another host.
fs::path source_folder();  // CAMLANE_SOURCE
fs::path data_folder();    // CAMLANE_TEST_DATA
fs::path cache_folder();   // CAMLANE_TEST_CACHE
fs::path program_folder();

bool is_set(const char* variable);
bool has_program(const std::string& name);
bool gpu_is_present();
std::string read_file(const fs::path& path);

/// What the action throws; empty if it does not.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace camlane::tests

/// Skips the test if something is missing, or fails it where `variable` says that nothing may be.
#define SKIP_UNLESS(present, what, variable)                                       \
  if (!(present)) {                                                                \
    if (camlane::tests::is_set(variable)) FAIL() << (what) << " is required here"; \
    GTEST_SKIP() << "it needs " << (what);                                         \
  }
#define NEEDS_GPU() SKIP_UNLESS(camlane::tests::gpu_is_present(), "a GPU", "CAMLANE_REQUIRE_GPU")
#define NEEDS_DATA() \
  SKIP_UNLESS(std::filesystem::exists(camlane::tests::data_folder() / "video"), "the test data", "CI")
#define NEEDS_PROGRAM(name) SKIP_UNLESS(camlane::tests::has_program(name), name, "CI")
