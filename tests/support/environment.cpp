#include "tests/support/environment.hpp"

#include <fstream>
#include <sstream>

#include "kernels/check/picture.hpp"

namespace camlane::tests {
namespace {

fs::path folder_from(const char* variable, const fs::path& usual) {
  return fs::absolute(is_set(variable) ? std::getenv(variable) : usual);
}

}  // namespace

fs::path source_folder() { return folder_from("CAMLANE_SOURCE", SOURCE_FOLDER); }
fs::path data_folder() { return folder_from("CAMLANE_TEST_DATA", source_folder() / "../shared/data"); }
fs::path cache_folder() { return folder_from("CAMLANE_TEST_CACHE", program_folder() / "test-cache"); }
fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string(value) != "0" && std::string(value) != "false";
}

bool has_program(const std::string& name) {
  return std::system(("command -v " + name + " >/dev/null").c_str()) == 0;
}

bool gpu_is_present() { return kernels::has_gpu(); }

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace camlane::tests
