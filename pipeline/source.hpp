#pragma once

#include <optional>
#include <string>

#include "pipeline/base/flag.hpp"
#include "pipeline/frame.hpp"

namespace camlane::pipeline {

enum class CameraState { connecting, live, lost, ended, failed };

struct SourceInfo {
  /// Of the first frame, or what a live camera's config declares.
  std::optional<FrameFormat> format = {};
  /// Whether `format` was seen and not just declared.
  bool format_is_certain = true;
  bool on_device = false;
  /// Whether it will `acquire` its frames, which are then allocated before the start.
  bool uses_pool = false;
  /// Frames that it keeps itself, in place of a pool.
  int own_buffers = 0;
  double fps = 0;
  /// The length to be played, or 0 if it is endless or unknown.
  Nanos duration = 0;
  std::string decoder = "none";
};

/// The pipeline as a source sees it, from the source's own thread.
class SourcePort {
 public:
  virtual ~SourcePort() = default;

  [[nodiscard]] virtual const Flag& stop() const = 0;
  /// The start of the run on the monotonic clock.
  [[nodiscard]] virtual Nanos epoch() const = 0;

  /// A frame to fill, in memory that uploads fast.
  virtual Frame acquire(const FrameFormat& format) = 0;
  /// Hands a frame on, with the time that making it took. Returns false when no more are wanted.
  virtual bool push(Frame frame, Nanos work) = 0;
  /// Whether the queue that `push` adds to has room, within that time.
  virtual bool wait_for_room(Nanos time) = 0;

  /// Counts frames that came from the camera and were dropped before they were decoded.
  virtual void count_undecoded(std::int64_t frames, const char* reason) = 0;

  virtual void set_decoder(const std::string& name) = 0;
  /// The elements in use, for `doctor`.
  virtual void set_chain(const std::string& elements) = 0;
  /// A live camera has stopped delivering, or has not started. The next `push` makes it live again.
  virtual void report_lost(const std::string& reason) = 0;
  /// Some input could not be read. The run goes on, and its exit status is 1.
  virtual void report_damage(const std::string& what) = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  /// A live source keeps its own pace, and its frames may be dropped.
  [[nodiscard]] virtual bool is_live() const = 0;
  /// Whether its times are capture times, in which a gap is an outage.
  [[nodiscard]] virtual bool has_outages() const { return is_live(); }
  /// Whether it is of use even if nothing takes its frames.
  [[nodiscard]] virtual bool is_recorded() const { return false; }
  /// Learns what it can without opening a live camera or writing anything. Refuses what cannot be read.
  /// A wait for the first frame ends once `stop` is raised, with nothing learnt.
  virtual SourceInfo probe(const Flag& stop) = 0;
  /// Slow preparations, so that they are not counted in the run.
  virtual void prepare() {}
  /// Delivers until it ends or is stopped. Throws if it fails.
  virtual void run(SourcePort& port) = 0;
  /// From within `push`, for a frame that the pipeline takes and counts. A stop or a limit turns others away.
  virtual void note_taken(const Frame& /*frame*/) {}
  /// After `run`, frees what is slow to free. The outputs are finishing meanwhile.
  virtual void release() noexcept {}
};

}  // namespace camlane::pipeline
