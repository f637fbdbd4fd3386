#include <opencv2/imgproc.hpp>

#include "media/pictures/host_picture.hpp"
#include "media/pictures/opencv.hpp"
#include "media/uri.hpp"
#include "stages/rig/virtual_rig.hpp"
#include "stages/sources/delivery.hpp"

namespace camlane::stages {
namespace {

/// Draws the picture at a phase from 0 to 1 of its cycle.
using Painter = std::function<void(double phase, cv::Mat& rgb)>;

/// Colour bars, a ramp and a circling disc, under noise for a filter to remove.
Painter test_card(const std::string& name, Size size) {
  unsigned seed = 1;
  for (const unsigned char letter : name) seed = seed * 31 + letter;
  cv::Mat card(size.height, size.width, CV_8UC3);
  for (int x = 0; x < size.width; ++x) {
    const unsigned bar = (8 * x / size.width + seed) % 8;
    const auto level = [&](unsigned bit) { return (bar & bit) != 0 ? 200 : 50; };
    card.col(x).setTo(cv::Scalar(level(1), level(2), level(4)));
    card.col(x).rowRange(size.height * 3 / 4, size.height).setTo(cv::Scalar::all(255.0 * x / size.width));
  }
  const int thickness = 1 + size.height / 240;
  for (const auto& [level, width] : {std::pair{0, 3 * thickness}, {255, thickness}}) {
    cv::putText(card, name, {size.width / 30, size.height / 7}, cv::FONT_HERSHEY_SIMPLEX, size.height / 300.0,
                cv::Scalar::all(level), width, cv::LINE_AA);
  }
  constexpr int kSlide = 64;
  cv::Mat noise(size.height + kSlide, size.width, CV_8UC3);
  cv::RNG(seed).fill(noise, cv::RNG::UNIFORM, 0, 13);
  return [=](double phase, cv::Mat& rgb) {
    cv::subtract(card, cv::Scalar::all(6), rgb);
    const cv::Point2d offset(std::cos(2 * CV_PI * phase), std::sin(2 * CV_PI * phase));
    cv::circle(rgb, cv::Point2d(size.width / 2.0, size.height * 0.45) + offset * (size.height / 7.0),
               size.height / 10, cv::Scalar(245, 140, 30), cv::FILLED, cv::LINE_AA);
    const int slide = static_cast<int>(phase * kSlide);
    cv::add(rgb, noise.rowRange(slide, slide + size.height), rgb);
  };
}

class TestSource final : public Source {
 public:
  explicit TestSource(const SourceSetup& setup)
      : name_(setup.camera.name),
        scene_(after_scheme(setup.camera.uri)),
        device_(setup.context.device),
        starts_late_(setup.context.is_change) {
    const ModeParams& mode = setup.mode();
    if (!scene_.empty() &&
        !(scene_.starts_with("rig/") && contains(virtual_camera_names(), scene_.substr(4)))) {
      refuse("there is no scene \"{}\"; use test:// or test://rig/ with one of {}", scene_,
             join(virtual_camera_names()));
    }
    const Size usual = scene_.empty() ? Size{1280, 720} : kVirtualPictureSize;
    format_.image = {setup.camera.params.get<DeliveryParams>().format.value_or(PixelFormat::rgb),
                     mode.width.value_or(usual.width), mode.height.value_or(usual.height)};
    if (format_.image.pixel == PixelFormat::nv12)
      format_.image.color = kernels::default_color(format_.image.height);
    fps_ = mode.fps.value_or(kDefaultFps);
    live_ = setup.pace().live.value_or(true);
    first_ = live_ ? 0 : std::llround(to_seconds(setup.context.start) * fps_);
  }

  [[nodiscard]] bool is_live() const override { return live_; }
  SourceInfo probe(const Flag& /*stop*/) override {
    return {.format = format_, .own_buffers = cycle_length(), .fps = fps_};
  }

  void prepare() override {
    const Size size = format_.image.size();
    const Painter paint = scene_.empty() ? test_card(name_, size) : virtual_camera(scene_.substr(4), size);
    FramePool pool(device_, format_, device_.host_memory(), cycle_length());
    cv::Mat rgb;
    HostConverter convert;
    for (int i = 0; i < cycle_length(); ++i) {
      paint(1.0 * i / cycle_length(), rgb);
      convert(as_view(rgb, PixelFormat::rgb), cycle_.emplace_back(pool.acquire()).view);
    }
  }

  void run(SourcePort& port) override {
    // One that a reload adds falls in with the others, and does not catch up from the run's start.
    const double missed = live_ && starts_late_ ? std::ceil(to_seconds(now() - port.epoch()) * fps_) : 0;
    for (std::int64_t count = 0;; ++count) {
      const Nanos time = from_seconds((missed + static_cast<double>(count)) / fps_);
      if (live_ && port.stop().wait_until(port.epoch() + time)) return;
      Frame frame = cycle_[(first_ + count) % std::ssize(cycle_)];
      frame.info = {first_ + count, time, fps_};
      if (!port.push(std::move(frame), 0)) return;
    }
  }

 private:
  /// Shorter for large pictures, to bound the memory. It follows the size alone, so that both formats show
  /// the same.
  [[nodiscard]] int cycle_length() const {
    const std::int64_t budget = scene_.empty() ? 16'000'000 : 20'000'000;
    return static_cast<int>(
        std::clamp<std::int64_t>(budget / (std::int64_t{format_.image.width} * format_.image.height), 2, 30));
  }

  std::string name_;
  std::string scene_;
  Device& device_;
  bool starts_late_;
  FrameFormat format_;
  double fps_;
  bool live_;
  std::int64_t first_;
  std::vector<Frame> cycle_;
};

}  // namespace

std::unique_ptr<Source> make_test_source(const SourceSetup& setup) {
  return std::make_unique<TestSource>(setup);
}

}  // namespace camlane::stages
