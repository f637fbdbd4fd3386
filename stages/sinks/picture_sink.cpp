#include <fnmatch.h>

#include "media/pictures/jpeg_encoder.hpp"
#include "media/pictures/picture_encoding.hpp"
#include "pipeline/files/file.hpp"
#include "stages/sinks/file_names.hpp"
#include "stages/sinks/folder_watch.hpp"

namespace camlane::stages {
namespace {

struct JpegParams {
  int quality = kJpegQuality;
};

class PictureSink final : public Sink {
 public:
  explicit PictureSink(const SinkSetup& setup)
      : setup_(setup),
        pattern_(setup.pattern({"camera", "run", "frame", "time"})),
        every_(setup.output.params.get<EveryParams>().every),
        quality_(setup.output.params.get<JpegParams>().quality) {
    if (!lower(setup.output.uri).ends_with(".png")) jpeg_.emplace(setup.device);
    const std::string name = fs::path(setup.output.uri).filename();
    if (!pattern_.has("frame") && fnmatch("*%0[0-9]d*", name.c_str(), 0) == 0)
      refuse("{} would be one file of that name; write {{frame}} for the frame's number", name);
    setup.claim(pattern_);
  }

  void open() override {
    if (jpeg_) jpeg_->prepare();
  }

  [[nodiscard]] FrameRequirements requirements() const override {
    return {.pixels = kRgbaOrGray, .on_host = !jpeg_ || jpeg_->wants_host_frames()};
  }
  [[nodiscard]] std::string chain() const override { return jpeg_ ? jpeg_->name() : ""; }
  [[nodiscard]] int every() const override { return every_; }

  void write(const Frame& frame, const StopDeadline& /*deadline*/) override {
    const std::string bytes =
        jpeg_ ? jpeg_->encode(frame.view, quality_) : encode_picture(frame.view, ".png");
    if (setup_.files.discards()) return;
    if (!names_) names_.emplace(setup_, pattern_);
    const fs::path path = names_->of_frame(frame.info);
    if (++written_ == 2 && !FileNames::names_frames(pattern_))
      log::warn("{} has no {{frame}} in its path, so it holds only the newest picture", path.string());
    try {
      replace_file(path, bytes);
    } catch (const std::exception&) {
      // The folder may have gone just now, with the half-written picture in it.
      if (!folder_.has_gone()) throw;
      replace_file(path, bytes);
    }
    folder_.note_written(pattern_, names_->run());
  }

  std::string find_loss() override { return folder_.find_loss(); }

 private:
  SinkSetup setup_;
  PathPattern pattern_;
  std::optional<FileNames> names_;
  FolderWatch folder_;
  int every_;
  int quality_;
  /// None for PNG.
  std::optional<JpegEncoder> jpeg_;
  std::int64_t written_ = 0;
};

}  // namespace

ParamTable every_params() {
  return {
      param::number("every", &EveryParams::every, 1, 1e9,
                    "For pictures and .jsonl: writes only the frames whose number is a multiple of this.")};
}

ParamTable jpeg_params() {
  return {param::number("quality", &JpegParams::quality, 1, 100, "For .jpg: higher is truer, and larger.")};
}

std::unique_ptr<Sink> make_picture_sink(const SinkSetup& setup) {
  return std::make_unique<PictureSink>(setup);
}

}  // namespace camlane::stages
