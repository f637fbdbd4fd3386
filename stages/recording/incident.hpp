#pragma once

#include <thread>

#include "stages/recording/excerpt.hpp"
#include "stages/recording/segment_mirror.hpp"

namespace camlane::stages {

/// Keeps one span of a running recording in a folder of its own, from a thread of its own. The folder is a
/// recording at every moment: it first takes whole segments as they come, and cuts them to the span at the
/// end. Any thread may use it.
class Incident {
 public:
  struct Settings {
    /// It exists, and is empty.
    fs::path folder = {};
    /// In the run's times.
    TimeSpan span;
    /// What earlier runs have of the span.
    std::vector<RunPart> earlier = {};
    /// The run as it is now.
    std::function<StoredRun()> run;
    /// Rises when `run` has something new.
    std::function<std::uint64_t()> revision;
    /// Whether all of the span has been written that will be.
    std::function<bool()> is_recorded;
    std::function<void(const std::string&)> on_failure;
  };

  /// Secures what there is of the span, or throws. Where that takes a copy, it waits only a little for it.
  explicit Incident(Settings settings);
  /// Ends it with what has been recorded.
  ~Incident();
  Incident(const Incident&) = delete;
  Incident& operator=(const Incident&) = delete;

  [[nodiscard]] bool is_finished() const { return finished_.raised(); }
  /// After the wall clock was set.
  void correct_times();

 private:
  struct Kept {
    std::string file;
    /// Null if the segment was gone.
    std::unique_ptr<SegmentMirror> mirror;
  };

  void serve();
  /// Takes the segments that are new, and lists them.
  void collect();
  /// Gives it its name in the folder. False if it is gone.
  bool keep(const RunPart& part, StoredSegment& segment);
  void follow();
  void sync();
  void cut_to_the_span();
  void write_index(bool is_finished);
  std::vector<RunPart> parts();

  Settings settings_;
  /// By the path of the source.
  std::map<std::string, Kept> kept_;
  std::map<std::string, int> files_of_camera_;
  /// The run's revision when the index was last written.
  std::optional<std::uint64_t> listed_;
  std::vector<std::string> cameras_;

  /// Once it `is_cut_`, other threads use the parts too.
  std::mutex index_mutex_;
  bool is_cut_ = false;
  /// With their files in the folder. The last is this run's.
  std::vector<RunPart> parts_;

  Flag secured_;
  Flag ending_;
  Flag finished_;
  std::thread thread_;
};

}  // namespace camlane::stages
