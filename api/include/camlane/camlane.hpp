#pragma once

// camlane's public interface. docs/library.md is the guide, and api/examples/ has a program for each use.

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#define CAMLANE_API __attribute__((visibility("default")))

struct CUstream_st;
struct CUevent_st;

namespace camlane {

/// The same types as cudaStream_t and cudaEvent_t, so that this header needs no CUDA.
using CudaStream = CUstream_st*;
using CudaEvent = CUevent_st*;

/// Everything here throws this, with the cause in `what()`.
class CAMLANE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class PixelFormat { rgba, rgb, bgr, bgrx, gray, nv12, i420, yuy2, uyvy };
enum class ColorMatrix { bt601, bt709, bt2020 };
enum class Memory { host, gpu };

struct Size {
  int width = 0;
  int height = 0;
};

/// Pixels that someone else owns. RGBA and BGRx rows start at multiples of four bytes.
struct Image {
  PixelFormat format = PixelFormat::rgba;
  int width = 0;
  int height = 0;
  /// One plane; two for NV12; three for I420. A pitch is the bytes from one row to the next.
  std::array<std::uint8_t*, 3> data = {};
  std::array<int, 3> pitch = {};
  Memory memory = Memory::host;
  /// For YUV formats.
  ColorMatrix matrix = ColorMatrix::bt601;
  bool full_range = false;
};

/// Something that a detector found, in pixels from the top left corner.
struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
  std::string label = {};
  double score = 1;
};

/// A read-only picture from the pipeline. It is valid until it and all its copies are released or destroyed,
/// even after the pipeline is gone.
struct Frame {
  std::string camera;
  /// The source's own count, from 0.
  std::int64_t number = 0;
  std::chrono::steady_clock::time_point captured;
  /// For a replayed recording, when it was first captured.
  std::chrono::system_clock::time_point captured_utc;
  Image image;
  /// On the GPU: make your stream wait for it, and keep the frame until your work on it is done.
  CudaEvent ready = nullptr;
  std::shared_ptr<const void> lease;
  /// What the `detect` stages before it found, in this picture's pixels.
  std::vector<Box> boxes = {};
  /// Whether one of them passed this frame over for its `every`, and gave the boxes of an earlier frame.
  bool boxes_held = false;
  /// For GPU memory: the CUDA device's number.
  int gpu = 0;

  void release() { *this = {}; }
};

struct ReceiveOptions {
  /// Empty takes every camera that comes out of the stage.
  std::string camera = {};
  Memory memory = Memory::host;
  /// rgba or gray.
  PixelFormat format = PixelFormat::rgba;
  /// How many of each camera's frames may be waiting or held. Beyond that a live camera drops this receiver's
  /// oldest waiting frame, and a file waits.
  int depth = 4;
};

struct FullCamera {
  std::string name;
  /// A live one drops frames for the receiver. Any other waits, and so do all its outputs.
  bool is_live = false;
  /// Its frames that `next` has yet to give.
  int waiting = 0;
};

/// A stage's frames, in order for each camera. Any thread may use it.
class CAMLANE_API Receiver {
 public:
  /// Waits for a frame. Gives none once the run is over.
  std::optional<Frame> next();
  /// Also gives none after `timeout`; `ended` tells which it was.
  std::optional<Frame> next(std::chrono::milliseconds timeout);
  [[nodiscard]] bool ended() const;
  [[nodiscard]] std::int64_t dropped() const;
  /// A camera whose latest frame found `depth` others waiting or held, none of which has been let go since.
  [[nodiscard]] std::optional<FullCamera> full_camera() const;

 private:
  friend class Pipeline;
  class Handle;
  std::shared_ptr<Handle> handle_;
};

/// One frame's work for a stage of your own. Both pictures are RGBA, in the same kind of memory.
struct StageWork {
  Image input;
  Image output;
  std::int64_t number = 0;
  /// On the GPU, queue the work here and return without waiting.
  CudaStream stream = nullptr;
};

/// One is made for each camera. An exception from `process` fails that camera, under the stage's name.
class CAMLANE_API Stage {
 public:
  virtual ~Stage() = default;
  /// Gives the output's size. Called before the first frame and when the size changes; the place to allocate.
  virtual Size configure(Size input) { return input; }
  virtual void process(const StageWork& work) = 0;
};

struct StageSettings {
  std::string camera;
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;
};

struct StageType {
  /// Its `type` in a config.
  std::string name;
  std::function<std::unique_ptr<Stage>(const StageSettings&)> make;
  /// Its parameters, with their defaults.
  std::map<std::string, double> numbers = {};
  std::map<std::string, std::string> texts = {};
  /// A config that would run it on a backend that it lacks is refused.
  bool on_cpu = true;
  bool on_gpu = false;
  /// Whether things stay where they are in the picture, but for its size. Otherwise boxes end at this stage.
  bool keeps_boxes = false;
};

enum class ElementType { float32, float16 };

/// What a `detect` stage gives its detector: a tensor of count x 3 x height x width, with no padding.
struct Batch {
  void* data = nullptr;
  ElementType dtype = ElementType::float32;
  int count = 0;
  int height = 0;
  int width = 0;
  Memory memory = Memory::host;
  /// For GPU memory: the CUDA device's number, and the stream on which the tensor is ready.
  int gpu = 0;
  CudaStream stream = nullptr;
  /// Whose frames it was made of: `count` of each.
  std::vector<std::string> cameras = {};
  std::vector<std::int64_t> numbers = {};
  /// The tensor stays as it is while a copy of this lives, and until the work that the detector has queued on
  /// `stream` is done.
  std::shared_ptr<const void> lease = {};
};

/// Gives the boxes of each of a batch's pictures, in the tensor's pixels. Each `detect` stage calls it on a
/// thread of its own, for one batch at a time. An exception fails that stage.
using Detector = std::function<std::vector<std::vector<Box>>(const Batch&)>;

enum class LogLevel { trace, debug, info, warn, error };

struct Options {
  /// PATH=VALUE, as for --set.
  std::vector<std::string> set = {};
  /// One of these takes the place of a built-in stage type of its name.
  std::vector<StageType> stages = {};
  /// Stops each camera after this many; 0 does not.
  std::int64_t frames = 0;
  bool overwrite = false;
  /// Is given this pipeline's messages, from the config's `log.level` up, in place of standard error. It is
  /// called on any of the pipeline's threads, for one message at a time, and never after the pipeline is
  /// destroyed. It should return soon, and must not wait for the pipeline.
  std::function<void(LogLevel level, const std::string& message)> on_log = {};
  /// By the names that `detect` stages give as their `model`.
  std::map<std::string, Detector> detectors = {};
};

/// Load it, ask for receivers, start it. From then on any thread may use it. Destroying it stops it.
class CAMLANE_API Pipeline {
 public:
  static Pipeline load(const std::string& config_path, const Options& options = {});
  /// Relative paths start at the working directory, as it is now.
  static Pipeline parse(const std::string& config_yaml, const Options& options = {});
  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  [[nodiscard]] bool on_gpu() const;
  /// The CUDA device's number, if it is on one.
  [[nodiscard]] std::optional<int> gpu() const;
  /// `stage` is a stage's name, or "decode".
  Receiver receive(const std::string& stage, const ReceiveOptions& options = {});
  void start();

  /// Copies a picture into the app:// camera of that name, and returns once it is copied. False once no more
  /// are wanted. One in GPU memory is copied on `stream`, after the work that is queued there.
  bool push(const std::string& camera, const Image& image,
            std::optional<std::chrono::steady_clock::time_point> captured = {}, CudaStream stream = nullptr);
  /// `push` waits for room in a camera that is not live. This does so with a limit: false if there is none
  /// yet.
  bool wait_for_room(const std::string& camera, std::chrono::milliseconds timeout);
  /// That app:// camera has no more frames.
  void end(const std::string& camera);

  // These two change a running pipeline, from the next frame that it starts on. If they throw, it runs on as
  // it was.
  /// Reads the config file again, with the same options.
  void reload();
  /// A stage's parameter, as in "stages.smooth.diameter=5". It holds until the next reload.
  void set(const std::string& setting);
  /// Keeps the recording around this moment in a new folder, which it returns. The defaults are the config's.
  std::string save_incident(std::optional<double> before_s = {}, std::optional<double> after_s = {});

  /// Both return once the outputs are finished: true if nothing failed. `wait` waits for the inputs to end.
  bool wait();
  bool stop();
  /// `stop` in two steps. A detector may call the first, which does not wait. The second is true once the
  /// outputs are finished.
  void request_stop();
  bool wait_for(std::chrono::milliseconds timeout);
  /// For how long no stage, detector or output has worked on a frame that is not live. It tells a replay that
  /// waits for your program from one that is only slow.
  [[nodiscard]] std::chrono::nanoseconds idle_for() const;
  /// The report as JSON, at any time.
  [[nodiscard]] std::string report() const;

 private:
  class Run;
  explicit Pipeline(std::unique_ptr<Run> run);
  std::unique_ptr<Run> run_;
};

// Kernels for your own buffers, which must not overlap. For GPU memory they queue on `stream` and return; for
// host memory they return when done. Except for `to_rgba`'s input, both pictures are RGBA or both grey.

CAMLANE_API void to_rgba(const Image& in, const Image& out, CudaStream stream = nullptr);
/// Bilinear, to the size of `out`.
CAMLANE_API void resize(const Image& in, const Image& out, CudaStream stream = nullptr);
CAMLANE_API void bilateral(const Image& in, const Image& out, int diameter, double sigma_color,
                           double sigma_space, CudaStream stream = nullptr);

}  // namespace camlane

/// A library in a config's `plugins` defines this, and fills in `stages` and `detectors`.
extern "C" CAMLANE_API void camlane_plugin_v1(camlane::Options& options);
