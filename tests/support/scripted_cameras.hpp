#pragma once

#include <sstream>

#include "tests/support/media.hpp"

namespace camlane::tests {

inline bool can_script_cameras() { return has_program("python3") && has_program("ffmpeg"); }

/// The cameras of tools/camera, each given as its settings and habits. They listen once this is made.
class ScriptedCameras {
 public:
  struct Camera {
    std::string uri;
    fs::path clip;
  };

  ScriptedCameras(const fs::path& folder, const std::vector<std::string>& scripts)
      : process_(folder, command_for(scripts)) {
    const auto has_answered = [&] { return count_of(log(), "\nready\n") + count_of(log(), "rror: ") > 0; };
    eventually(has_answered, 180);
    std::istringstream lines(log());
    for (std::string word; lines >> word && word == "camera";) {
      std::string uri;
      std::string clip;
      std::getline(lines >> uri >> std::ws, clip);
      cameras_.push_back({uri, clip});
    }
    if (cameras_.size() != scripts.size()) throw std::runtime_error("the cameras did not start:\n" + log());
  }

  const Camera& operator[](std::size_t index) const { return cameras_.at(index); }
  [[nodiscard]] int connections_to(std::size_t index) const {
    return count_of(log(), "connection " + cameras_.at(index).uri + "\n");
  }

 private:
  static std::string command_for(const std::vector<std::string>& scripts) {
    std::string command = "PYTHONPATH=" + in_quotes(source_folder() / "tools") +
                          " exec python3 -m camera --clips " + in_quotes(cache_folder() / "cameras");
    for (const std::string& script : scripts) command += " " + in_quotes(script);
    return command + " >&2";
  }

  [[nodiscard]] std::string log() const { return process_.log(); }

  Process process_;
  std::vector<Camera> cameras_;
};

}  // namespace camlane::tests

#define NEEDS_SCRIPTED_CAMERAS() SKIP_UNLESS(camlane::tests::can_script_cameras(), "python3 and ffmpeg", "CI")
