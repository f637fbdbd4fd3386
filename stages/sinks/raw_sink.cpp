#include "kernels/copy/copy.hpp"
#include "pipeline/files/file.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

class RawSink final : public Sink {
 public:
  explicit RawSink(const SinkSetup& setup)
      : setup_(setup), pattern_(setup.pattern({"camera", "run", "frame"})) {
    setup.claim(pattern_);
  }

  /// The file has no header that could tell of a new size.
  [[nodiscard]] FrameRequirements requirements() const override { return {.keeps_size = true}; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    if (setup_.files.discards()) return;
    last_progress_ = now();
    if (!file_ || pattern_.has("frame")) {
      file_.reset();
      file_.emplace(pattern_.expand({frame.info.number, 0, setup_.run_name(pattern_)}), File::Mode::replace,
                    [this, &deadline] { deadline.check(last_progress_); });
    }
    const int row_bytes = 4 * frame.view.width();
    const std::uint8_t* pixels = frame.view.plane().data;
    if (frame.view.plane().pitch != row_bytes) {
      packed_.resize(kernels::payload_bytes(frame.view.format));
      kernels::copy(frame.view, {frame.view.format, {{{packed_.data(), row_bytes}}}}, Executor::cpu());
      pixels = packed_.data();
    }
    file_->write({reinterpret_cast<const char*>(pixels), kernels::payload_bytes(frame.view.format)});
  }

  void finish(const StopDeadline& /*deadline*/) override { file_.reset(); }

 private:
  SinkSetup setup_;
  PathPattern pattern_;
  std::optional<File> file_;
  std::vector<std::uint8_t> packed_;
  Nanos last_progress_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_raw_sink(const SinkSetup& setup) { return std::make_unique<RawSink>(setup); }

}  // namespace camlane::stages
