#pragma once

#include <functional>

#include "pipeline/batch_stage.hpp"
#include "pipeline/config/param_binding.hpp"
#include "pipeline/frame.hpp"
#include "pipeline/ids.hpp"
#include "pipeline/sink.hpp"

namespace camlane::pipeline {

class FileClaims;
struct StageConfig;

/// How an input stands in a joined set. `ended` holds its last picture; `missing` has none.
enum class Presence { current, ended, missing };

/// One frame's work for a stage.
struct Work {
  /// A missing input of a join is an empty view.
  std::span<const ImageView> inputs;
  std::span<const Presence> presence;
  ImageView output;
  FrameInfo info;
  /// Under `kMaxInFlight`, and different for each of this stage's frames that are in flight.
  int slot = 0;
  Executor on;
  /// The boxes that leave with the output, in its pixels. Null if there are none to be had.
  const Detections* detections = nullptr;

  [[nodiscard]] const ImageView& input() const { return inputs[0]; }
};

inline constexpr int kMaxInFlight = 4;

/// At a join, an input that has not been seen yet has no format.
using InputFormats = std::span<const std::optional<FrameFormat>>;

/// One camera's instance of a stage, or the one instance of a join. On the CPU, `enqueue` runs on its
/// stream's thread, beside the lane's calls to `completed` for earlier frames.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Or refuses. The planner may ask at any time, about formats that never come, so it changes nothing.
  [[nodiscard]] virtual FrameFormat output_format(InputFormats inputs) const { return *inputs[0]; }
  /// The place to allocate. Called before the first frame, and with none in flight when a format changes.
  virtual void prepare(InputFormats /*inputs*/, Device& /*device*/) {}
  /// Never allocates or waits.
  virtual void enqueue(const Work& work) = 0;
  /// For a stage that `moves` boxes: where that input goes in the output. It is asked before `enqueue`, on
  /// the lane's thread.
  [[nodiscard]] virtual Placement placement_of(const Work& work, int input) const {
    return {whole(work.inputs[input].format.size()), whole(work.output.format.size())};
  }
  /// The work is done. Called in frame order.
  virtual void completed(const Work& /*work*/) {}
  /// Takes up the values of its tunable parameters. Any thread may call it, beside any other call.
  virtual void retune(const Params& /*params*/) noexcept {}
  /// After the last frame.
  virtual void finish() {}
  /// Lines for `camlane check`.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
};

struct JoinedInput {
  std::string camera;
  std::string from;

  bool operator==(const JoinedInput&) const = default;
};

struct StageSetup {
  const Params& params;
  /// The stage's own, in the config.
  std::string name;
  /// The camera's name, or a join's own.
  std::string feed;
  std::vector<JoinedInput> joined;
  std::shared_ptr<FileClaims> files;
  /// Whether the feed keeps its own pace, so that nothing may hold it up.
  bool live = false;
  /// Starts when the run is asked to stop.
  StopDeadline deadline = {};
  /// The stages that its frames have been through since their camera or their join, the latest first.
  std::vector<const StageConfig*> upstream = {};
};

inline const std::vector<PixelFormat> kRgbaOnly = {PixelFormat::rgba};
inline const std::vector<PixelFormat> kRgbaOrGray = {PixelFormat::rgba, PixelFormat::gray};

/// What a stage does with the boxes that come with its input.
enum class BoxHandling { drops, keeps, moves };

/// What a stage needs of the boxes that come with its input. A config that cannot give that is refused.
enum class BoxNeed { none, held_or_fresh, fresh };

struct StageInfo {
  std::string type;
  std::string summary;
  ParamTable params;
  std::function<std::unique_ptr<Stage>(const StageSetup&)> make;
  /// In place of `make`, for a stage that finds boxes. Its parameters bind `BatchParams`.
  std::function<std::unique_ptr<BatchStage>(const StageSetup&)> make_batched = {};
  /// What it reads. The planner converts anything else to the first. Empty takes all.
  std::vector<PixelFormat> accepts = kRgbaOrGray;
  /// It takes all the cameras and gives one feed.
  bool joins = false;
  /// It only reads, and its input passes through.
  bool observes = false;
  /// It keeps no state from frame to frame and has no side effect, so a frame that nobody wants can skip it.
  bool is_pure = false;
  BoxHandling boxes = BoxHandling::drops;
  std::function<BoxNeed(const Params&)> needs_boxes = {};
  /// It is there to keep something out of the picture, so going around it is likely a mistake.
  bool hides = false;
  /// It goes by `StageSetup::upstream`, so it is made again when a stage there changes.
  bool depends_on_upstream = false;
  /// For a join: a camera that changes size is scaled to its first.
  bool keeps_input_sizes = false;
  /// For a join: whether these parameters are for so many inputs and no other number.
  std::function<bool(const Params&)> has_fixed_inputs = {};
  /// The planner takes its result in place of adding that step.
  std::optional<StepKind> does_the_work_of = {};
  /// A config that would run it on a backend that it lacks is refused.
  bool on_cpu = true;
  bool on_gpu = true;
};

template <class T>
std::unique_ptr<Stage> make_stage(const StageSetup& setup) {
  if constexpr (std::is_default_constructible_v<T>) {
    return std::make_unique<T>();
  } else {
    return std::make_unique<T>(setup);
  }
}

}  // namespace camlane::pipeline
