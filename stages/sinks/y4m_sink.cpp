#include <unistd.h>

#include <numeric>

#include "kernels/copy/copy.hpp"
#include "pipeline/files/file.hpp"
#include "stages/sinks/sinks.hpp"

namespace camlane::stages {
namespace {

constexpr std::string_view kFrameMark = "FRAME\n";

/// 29.97 is 30000:1001, as in the file that it came from.
std::string as_ratio(double fps) {
  const double television = 1.001 * fps;
  if (television >= 1 && std::abs(television - std::round(television)) < 1e-4)
    return fmt::format("{}:1001", 1000 * std::llround(television));
  const std::int64_t scale = fps < 1 ? 100'000 : 1000;
  const std::int64_t scaled = std::max<std::int64_t>(1, std::llround(fps * static_cast<double>(scale)));
  const std::int64_t common = std::gcd(scaled, scale);
  return fmt::format("{}:{}", scaled / common, scale / common);
}

std::string header_for(const Frame& frame) {
  const FrameFormat& format = frame.format;
  return fmt::format("YUV4MPEG2 W{} H{} F{} Ip A{}:{} C420jpeg XCOLORRANGE=LIMITED\n", format.image.width,
                     format.image.height, as_ratio(frame.info.fps), format.pixel_shape.width,
                     format.pixel_shape.height);
}

class Y4mSink final : public Sink {
 public:
  explicit Y4mSink(const SinkSetup& setup) : discards_(setup.files.discards()) {
    // A reader takes a second header for a damaged frame.
    if (setup.is_change) refuse("adding or changing the output to standard output needs a restart");
    setup.files.claim_standard_output();
  }

  void open() override {
    if (!discards_ && isatty(STDOUT_FILENO) != 0)
      refuse("standard output is a terminal; pipe the video to a program, as in | ffplay -");
  }

  [[nodiscard]] FrameRequirements requirements() const override {
    return {.pixels = {PixelFormat::i420}, .keeps_size = true};
  }
  [[nodiscard]] bool can_start_afresh() const override { return false; }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    if (discards_) return;
    last_progress_ = now();
    if (!file_) {
      file_ = std::make_unique<File>([this, &deadline] { deadline.check(last_progress_); });
      file_->write(header_for(frame));
    }
    file_->write(pack(frame.view));
  }

  void finish(const StopDeadline& /*deadline*/) override {
    const std::unique_ptr<File> file = std::move(file_);
    if (!file) return;
    file->sync();
    file->close();
  }

 private:
  /// The mark and the planes in one piece, so that a full disk leaves whole frames.
  std::string_view pack(const ImageView& picture) {
    packed_.resize(kFrameMark.size() + kernels::payload_bytes(picture.format));
    ImageView planes = {picture.format};
    auto* next = reinterpret_cast<std::uint8_t*>(packed_.data()) + kFrameMark.size();
    for (int plane = 0; plane < kernels::plane_count(picture.format.pixel); ++plane) {
      const Size extent = kernels::plane_extent(picture.format, plane);
      planes.planes[plane] = {next, extent.width};
      next += std::ptrdiff_t{extent.width} * extent.height;
    }
    kernels::copy(picture, planes, Executor::cpu());
    return packed_;
  }

  bool discards_;
  std::unique_ptr<File> file_;
  std::string packed_{kFrameMark};
  Nanos last_progress_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_y4m_sink(const SinkSetup& setup) { return std::make_unique<Y4mSink>(setup); }

}  // namespace camlane::stages
