#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <utility>

#include "pipeline/base/log.hpp"
#include "pipeline/metrics/activity.hpp"
#include "pipeline/metrics/report.hpp"

namespace camlane::pipeline {

/// The whole run, or what has happened since that window was last read. `recent` is the log's interval, and
/// `watched` the live page's.
enum class Window { run, recent, watched };

template <class Value>
class ByWindow {
 public:
  Value& operator[](Window window) { return values_[static_cast<std::size_t>(window)]; }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }

 private:
  std::array<Value, 3> values_ = {};
};

/// A feed as the meters know it.
struct FeedLabel {
  FeedId id;
  std::string name;

  bool operator==(const FeedLabel&) const = default;
};

/// One step's work on one frame.
struct Span {
  StepId step;
  const std::string& step_name;
  /// None for work on one of the feed's own threads.
  std::optional<int> stream;
  const FeedLabel& feed;
  std::int64_t frame;
  Nanos start;
  Nanos length;
};

using SpanListener = std::function<void(const Span&)>;

/// The part of a meter that is kept for each window.
template <class Tally>
class Windowed {
 public:
  template <class Change>
  void update(const Change& change) {
    for (Tally& tally : tallies_) change(tally);
  }

  Tally read(Window window) {
    return window == Window::run ? tallies_[window] : std::exchange(tallies_[window], {});
  }

 private:
  ByWindow<Tally> tallies_;
};

/// A row of the stage table. Any thread may use it.
class StageMeter {
 public:
  StageMeter(StageReport row, SpanListener listener) : row_(std::move(row)), listener_(std::move(listener)) {}

  [[nodiscard]] StepId id() const { return row_.id; }
  [[nodiscard]] const std::string& name() const { return row_.name; }

  void add_source(const std::string& row);
  void clear_sources();
  void add(const FeedLabel& feed, std::int64_t frame, Nanos start, Nanos length, Nanos wait,
           std::size_t bytes = 0);
  /// One of `batch` frames that were worked on together for that long.
  void add_batched(const FeedLabel& feed, std::int64_t frame, Nanos start, Nanos length, Nanos wait,
                   int batch);
  /// Frames that it let through with no work.
  void add_passed_over(int frames);
  /// A frame whose time was not taken.
  void add_untimed(std::size_t bytes);
  void add_for_viewer(Nanos length);
  /// Work that belongs to no one frame, such as draining an encoder.
  void add_busy(Nanos length, FeedId feed);
  void set_stream(int stream);
  void add_skew(Nanos skew);
  void add_end_to_end(Nanos time);
  void drop(const char* reason, std::int64_t count = 1);

  struct Reading {
    StageReport stage;
    Percentiles end_to_end_ms;
  };
  Reading read(Window window, double seconds);

 private:
  struct Tally {
    std::int64_t frames = 0;
    std::int64_t timed = 0;
    std::int64_t bytes = 0;
    Nanos for_viewers = 0;
    /// By worker.
    std::vector<Nanos> busy;
    Histogram time;
    Histogram wait;
    /// A join's skew, or an output's time from capture.
    Histogram spread;

    void add_busy(Nanos length, int worker) {
      if (worker >= std::ssize(busy)) busy.resize(worker + 1);
      busy[worker] += length;
    }
  };

  std::optional<int> stream();
  void add_timed(Span span, Nanos wait, std::size_t bytes, Nanos busy);
  /// Decoders and outputs have a thread for each feed. Any other step has one stream for all.
  [[nodiscard]] int worker_for(FeedId feed) const {
    return row_.id.kind == StepKind::decode || row_.id.kind == StepKind::output ? feed : 0;
  }

  std::mutex mutex_;
  StageReport row_;
  SpanListener listener_;
  Windowed<Tally> tally_;
};

class CameraMeter;

/// Travels with a camera's frame, and is what `in_flight` counts. If the frame is lost without being counted
/// as out or dropped, so is its token, and the camera's counts no longer add up to `frames_received`.
class FrameToken {
 public:
  FrameToken() = default;

 private:
  friend class CameraMeter;
  struct Forget {
    void operator()(CameraMeter* meter) const;
  };

  std::unique_ptr<CameraMeter, Forget> meter_;
};

/// A row of the camera table. Any thread may use it.
class CameraMeter {
 public:
  explicit CameraMeter(std::string name) { row_.name = std::move(name); }

  [[nodiscard]] const std::string& name() const { return row_.name; }

  FrameToken frame_received();
  void frame_out(FrameToken token, Nanos moment, Nanos latency);
  void drop(FrameToken token, const char* reason);
  /// For frames that came and were dropped before they had a token.
  void drop_undecoded(std::int64_t frames, const char* reason);
  /// Changes the row under the lock.
  template <class Change>
  void edit(const Change& change) {
    const std::lock_guard lock(mutex_);
    change(row_);
  }

  CameraReport read(Window window, double seconds);

 private:
  struct Tally {
    std::int64_t frames = 0;
    Histogram latency;
  };

  /// Under the lock, so that no reading falls between this and the count that takes its place.
  void redeem(FrameToken& token);

  std::mutex mutex_;
  CameraReport row_;
  Nanos last_out_ = now();
  Nanos last_gap_ = 0;
  Windowed<Tally> tally_;
};

/// What became of the frames that one camera gave its recorder. Any thread may use it.
class RecordingMeter {
 public:
  explicit RecordingMeter(std::string camera) { row_.name = std::move(camera); }

  [[nodiscard]] const std::string& name() const { return row_.name; }
  void add(std::int64_t frames);
  void drop(const char* reason, std::int64_t frames = 1);
  RecordingReport read();

 private:
  std::mutex mutex_;
  RecordingReport row_;
};

/// The rows that the running config has. Those of the planner's steps are always shown.
struct ShownRows {
  struct Step {
    std::string name;
    int rank = 0;
    /// Of an output, with the feeds that it takes.
    std::string uri = {};
    std::set<FeedId> feeds = {};
  };

  std::vector<std::string> cameras;
  std::map<StepId, Step> steps;
};

/// All of a run's figures.
class Meters {
 public:
  Meters(Nanos launched, SpanListener listener) : launched_(launched), listener_(std::move(listener)) {}

  [[nodiscard]] bool is_tracing() const { return listener_ != nullptr; }
  Activity& activity() { return activity_; }

  // Each gives the row with that id or name, which is added if it is new. Steps are shown by rank, then in
  // the order added.
  StageMeter& step(StepId id, const std::string& name, const std::string& type, int rank);
  CameraMeter& add_camera(const std::string& name);
  RecordingMeter& add_recording(const std::string& camera);
  /// The rates of rows that are added from now on count from now.
  void begin_change();
  /// From now on only these are in the report, and no row has sources until they are added again.
  void show(ShownRows rows);
  /// Frees the other cameras' and steps' rows, which nothing may use any more.
  void forget_hidden_rows();
  /// An empty `error` says that this feed's output works again.
  void set_output_error(StepId output, FeedId feed, const std::string& error);

  /// Logs it, and makes the exit status 1.
  void report_failure(const std::string& message, log::Level level = log::Level::error);

  /// For a part with no row of its own, at each failed try. A spell of them is logged once.
  void report_failing(const std::string& part, const std::string& message);
  /// The same for a failure that has been reported.
  void note_failing(const std::string& part);
  /// For written data that is gone or in doubt, while the writing goes on. That is over at once, so it is
  /// shown as failing for long enough that a monitor sees it: in the row of `output`, if there is one.
  void report_loss(const std::string& part, const std::string& message, std::optional<StepId> output = {});
  void note_frame_in(Nanos moment);
  void note_frame_out(Nanos moment) { last_out_.store(moment, std::memory_order_relaxed); }
  /// From here on the run's figures stand still.
  void finish();

  Report read(Window window);

 private:
  struct Row {
    int rank;
    Nanos added;
    std::unique_ptr<StageMeter> meter;
  };
  struct CameraRow {
    Nanos added;
    std::unique_ptr<CameraMeter> meter;
  };
  struct Loss {
    std::string message;
    std::optional<StepId> output;
    Nanos moment = 0;
  };
  struct WindowStart {
    Nanos moment = 0;
    double cpu_s = 0;
  };

  // These are called under the lock.
  [[nodiscard]] bool is_hidden(StepId step) const;
  void read_cameras(Window window, Nanos end, Report& report);
  void read_steps(Window window, Nanos end, Report& report);
  [[nodiscard]] std::string error_of(StepId output) const;

  Nanos launched_;
  SpanListener listener_;
  std::mutex mutex_;
  Activity activity_;
  std::vector<Row> stages_;
  std::map<std::string, CameraRow> cameras_;
  /// Never freed, since a recorder's writer can be left behind.
  std::map<std::string, RecordingMeter> recordings_;
  ShownRows shown_;
  Nanos changed_at_ = 0;
  std::map<StepId, std::map<FeedId, std::string>> output_errors_;
  std::vector<std::string> errors_;
  std::map<std::string, Nanos> last_failed_;
  std::map<std::string, Loss> losses_;
  std::atomic<Nanos> first_in_ = 0;
  std::atomic<Nanos> last_out_ = 0;
  std::optional<double> cpu_at_end_;
  ByWindow<WindowStart> starts_;
};

}  // namespace camlane::pipeline
