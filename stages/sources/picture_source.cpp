#include "media/pictures/opencv.hpp"
#include "media/pictures/pictures.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {
namespace {

class PictureSource final : public Source {
 public:
  PictureSource(const SourceSetup& setup, std::vector<fs::path> files)
      : files_(std::move(files)),
        delivery_(setup),
        fps_(setup.mode().fps.value_or(kDefaultFps)),
        loops_(setup.pace().loop),
        start_(setup.context.start),
        first_(std::ssize(files_) == 1 && !loops_
                   ? 0
                   : static_cast<std::int64_t>(std::ceil(to_seconds(start_) * fps_ - 0.01))) {
    for (const fs::path& file : files_) setup.context.files->add_input(file);
  }

  [[nodiscard]] bool is_live() const override { return false; }

  SourceInfo probe(const Flag& /*stop*/) override {
    if (first_ >= std::ssize(files_) && !loops_) return {};
    SourceInfo info;
    try {
      load(first_);
      info = delivery_.describe({as_view(picture_.pixels, picture_.format).format}, fps_);
    } catch (const Refusal&) {
      // One bad picture is damage to a sequence, which the run reports.
      if (files_.size() == 1) throw;
    }
    info.decoder = "opencv";
    if (!loops_) info.duration = time_of(std::ssize(files_));
    return info;
  }

  void run(SourcePort& port) override {
    std::size_t failures_in_a_row = 0;
    for (std::int64_t number = first_;
         (loops_ || number < std::ssize(files_)) && failures_in_a_row < files_.size(); ++number) {
      const Nanos start = now();
      const bool first_pass = number - first_ < std::ssize(files_);
      try {
        load(number);
      } catch (const Refusal& refusal) {
        if (first_pass) port.report_damage(fmt::format("frame {} is skipped: {}", number, refusal.what()));
        ++failures_in_a_row;
        continue;
      }
      failures_in_a_row = 0;
      if (picture_.cut_short && first_pass)
        port.report_damage(
            fmt::format("{} is truncated; the rest of its picture is grey", loaded_->string()));
      const ImageView view = as_view(picture_.pixels, picture_.format);
      if (!delivery_.push(port, view, {view.format}, {number, time_of(number), fps_}, now() - start)) return;
    }
  }

 private:
  [[nodiscard]] Nanos time_of(std::int64_t number) const {
    return std::max<Nanos>(from_seconds(static_cast<double>(number) / fps_) - start_, 0);
  }

  void load(std::int64_t number) {
    const fs::path* file = &files_[number % std::ssize(files_)];
    if (file != loaded_) picture_ = read_picture(*file);
    loaded_ = file;
  }

  std::vector<fs::path> files_;
  Delivery delivery_;
  double fps_;
  bool loops_;
  Nanos start_;
  std::int64_t first_;
  StillPicture picture_ = {};
  const fs::path* loaded_ = nullptr;
};

}  // namespace

std::unique_ptr<Source> make_picture_source(const SourceSetup& setup, std::vector<fs::path> files) {
  return std::make_unique<PictureSource>(setup, std::move(files));
}

}  // namespace camlane::stages
