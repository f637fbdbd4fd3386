#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "tests/support/environment.hpp"

namespace camlane::tests {

using nlohmann::json;

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// A shell command in the background, with the built programs on its PATH. It is killed with its owner.
class Process {
 public:
  Process(const fs::path& folder, const std::string& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] int pid() const { return pid_; }
  void signal(int number) const;
  /// The status is -1 if it had to be killed, and 128 plus the signal if one ended it.
  Outcome wait(double seconds = 120);
  Outcome interrupt();
  [[nodiscard]] std::string log() const { return read_file(err_); }
  [[nodiscard]] bool logs(const std::string& text, double seconds = 30) const;

 private:
  fs::path out_;
  fs::path err_;
  int pid_;
};

bool eventually(const std::function<bool()>& condition, double seconds = 30);
void pause_for(double seconds);
std::string free_port();
/// For the shell.
std::string in_quotes(const std::string& word);

/// A test with a folder of its own.
class Workspace : public ::testing::Test {
 protected:
  Workspace();
  ~Workspace() override;

  fs::path write(const std::string& name, const std::string& bytes) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::string read(const std::string& name) const { return read_file(folder / name); }
  [[nodiscard]] json report(const std::string& name = "r.json") const { return json::parse(read(name)); }
  [[nodiscard]] Outcome sh(const std::string& command) const { return Process(folder, command).wait(); }
  [[nodiscard]] std::unique_ptr<Process> start(const std::string& command) const {
    return std::make_unique<Process>(folder, "exec " + command);
  }
  /// Expects this exit status.
  Outcome expect(int status, const std::string& command) const;  // NOLINT(modernize-use-nodiscard)
  /// The files under a folder, sorted, without hidden ones.
  [[nodiscard]] std::vector<fs::path> files_in(const std::string& name) const;
  /// A file that FFmpeg makes once and the cache keeps. Empty if it is not there and FFmpeg is missing.
  [[nodiscard]] fs::path from_ffmpeg(const std::string& name, const std::string& arguments) const;

  fs::path folder;
};

/// The same test on the CPU and on a GPU.
class OnBackends : public Workspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (on_gpu()) NEEDS_GPU()
  }
  static bool on_gpu() { return GetParam() == "cuda"; }
  static std::string camlane(const std::string& arguments) {
    return "camlane " + arguments + " --backend " + GetParam() + " --overwrite --report r.json";
  }
};

/// The row of that name in a report's list.
json row_of(const json& rows, const std::string& name);

}  // namespace camlane::tests

#define ON_BOTH_BACKENDS(suite)                                         \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("cpu", "cuda"), \
                           [](const auto& backend) { return backend.param; })
