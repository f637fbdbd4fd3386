#include "kernels/copy/copy.hpp"
#include "pipeline/files/file.hpp"
#include "stages/sinks/file_names.hpp"
#include "stages/sinks/folder_watch.hpp"
#include "stages/sinks/watched_file.hpp"

namespace camlane::stages {
namespace {

class RawSink final : public Sink {
 public:
  explicit RawSink(const SinkSetup& setup)
      : setup_(setup), pattern_(setup.pattern({"camera", "run", "frame", "time"})) {
    setup.claim(pattern_);
  }

  /// The file has no header that could tell of a new size.
  [[nodiscard]] FrameRequirements requirements() const override { return {.keeps_size = true}; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    if (setup_.files.discards()) return;
    last_progress_ = now();
    const auto waiting = [this, &deadline] { deadline.check(last_progress_); };
    if (!names_) names_.emplace(setup_, pattern_);
    if (FileNames::names_frames(pattern_)) {
      File file(names_->of_frame(frame.info), File::Mode::replace, waiting);
      file.write(pack(frame.view));
      file.close();
      folder_.note_written(pattern_, names_->run());
      return;
    }
    if (!file_.is_open()) {
      names_->retry();
      file_.open(names_->next(frame.info), waiting);
    }
    file_.write(pack(frame.view));
  }

  std::string find_loss() override {
    const std::string loss = file_.find_loss();
    return loss.empty() ? folder_.find_loss() : loss;
  }

  void finish(const StopDeadline& /*deadline*/) override { file_.finish(); }

 private:
  std::string_view pack(const ImageView& picture) {
    const int row_bytes = 4 * picture.width();
    const std::uint8_t* pixels = picture.plane().data;
    if (picture.plane().pitch != row_bytes) {
      packed_.resize(kernels::payload_bytes(picture.format));
      kernels::copy(picture, {picture.format, {{{packed_.data(), row_bytes}}}}, Executor::cpu());
      pixels = packed_.data();
    }
    return {reinterpret_cast<const char*>(pixels), kernels::payload_bytes(picture.format)};
  }

  SinkSetup setup_;
  PathPattern pattern_;
  std::optional<FileNames> names_;
  /// With {frame} or {time} in the path.
  FolderWatch folder_;
  /// Without.
  WatchedFile file_;
  std::vector<std::uint8_t> packed_;
  Nanos last_progress_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_raw_sink(const SinkSetup& setup) { return std::make_unique<RawSink>(setup); }

}  // namespace camlane::stages
