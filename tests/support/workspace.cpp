#include "tests/support/workspace.hpp"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <fstream>
#include <thread>

namespace camlane::tests {

Process::Process(const fs::path& folder, const std::string& command) {
  static int count = 0;
  // Tests that run side by side may share the folder.
  const std::string own = std::to_string(getpid()) + "-" + std::to_string(++count);
  out_ = folder / (".out" + own);
  err_ = folder / (".err" + own);
  const std::string script = "cd " + in_quotes(folder) + " && exec </dev/null >" + in_quotes(out_) + " 2>" +
                             in_quotes(err_) + " && PATH=" + in_quotes(program_folder()) + ":$PATH && " +
                             command;
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  execl("/bin/bash", "bash", "-c", script.c_str(), nullptr);
  _exit(127);
}

Process::~Process() { wait(0); }

void Process::signal(int number) const {
  if (pid_ > 0) kill(pid_, number);
}

Outcome Process::wait(double seconds) {
  int status = 0;
  const bool ended = pid_ > 0 && eventually([&] { return waitpid(pid_, &status, WNOHANG) != 0; }, seconds);
  if (pid_ > 0 && !ended) {
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
    waitpid(pid_, &status, 0);
  }
  pid_ = 0;
  return {!ended                ? -1
          : WIFSIGNALED(status) ? 128 + WTERMSIG(status)
                                : WEXITSTATUS(status),
          read_file(out_), log()};
}

Outcome Process::interrupt() {
  signal(SIGINT);
  return wait(30);
}

bool Process::logs(const std::string& text, double seconds) const {
  return eventually([&] { return log().find(text) != std::string::npos; }, seconds);
}

bool eventually(const std::function<bool()>& condition, double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (double gap = 0.005; !condition(); gap = std::min(gap * 1.2, 0.1)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    pause_for(gap);
  }
  return true;
}

void pause_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

std::string free_port() {
  // Below the range that the system gives to clients, and apart from what tests running beside this one pick.
  static int next = 10000 + getpid() % 990 * 10;
  for (;; ++next) {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = {AF_INET, htons(next), {htonl(INADDR_LOOPBACK)}, {}};
    const bool unused = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (unused) return std::to_string(next++);
  }
}

std::string in_quotes(const std::string& word) {
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

Workspace::Workspace() {
  std::string name = fs::temp_directory_path() / "camlane-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make a folder for the test");
  folder = name;
}

Workspace::~Workspace() {
  if (std::error_code error; !is_set("CAMLANE_KEEP_TEST_FILES")) fs::remove_all(folder, error);
}

fs::path Workspace::write(const std::string& name, const std::string& bytes) const {
  fs::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

Outcome Workspace::expect(int status, const std::string& command) const {
  const auto both_ends = [](const std::string& text) {
    return text.size() < 4000 ? text : text.substr(0, 2000) + "\n...\n" + text.substr(text.size() - 2000);
  };
  Outcome outcome = sh(command);
  EXPECT_EQ(outcome.status, status) << command << "\n" << both_ends(outcome.out) << both_ends(outcome.err);
  return outcome;
}

std::vector<fs::path> Workspace::files_in(const std::string& name) const {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder / name, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->is_regular_file(error) && !entry->path().filename().native().starts_with('.'))
      files.push_back(entry->path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

fs::path Workspace::from_ffmpeg(const std::string& name, const std::string& arguments) const {
  fs::path path = cache_folder() / name;
  const fs::path recipe = cache_folder() / (name + ".recipe");
  if (!has_program("ffmpeg")) return fs::exists(path) ? path : fs::path();
  if (fs::exists(path) && read_file(recipe) == arguments) return path;
  fs::create_directories(cache_folder());
  const fs::path partial = cache_folder() / (std::to_string(getpid()) + name);
  expect(0, "ffmpeg -v error -y " + arguments + " " + in_quotes(partial));
  fs::rename(partial, path);
  std::ofstream(recipe) << arguments;
  return path;
}

json row_of(const json& rows, const std::string& name) {
  for (const json& row : rows) {
    if (row.at("name") == name) return row;
  }
  throw std::runtime_error("the report has no row " + name);
}

}  // namespace camlane::tests
