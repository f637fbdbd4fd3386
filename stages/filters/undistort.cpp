#include <opencv2/calib3d.hpp>

#include "kernels/remap/remap.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/filters/filters.hpp"
#include "stages/rig/lens_file.hpp"

namespace camlane::stages {
namespace {

struct UndistortParams {
  double zoom = 1;
  bool rectify = false;
};

/// Whether R or P would move the picture by about half a pixel or more.
bool would_rectifying_matter(const Lens& lens) {
  const double turn =
      cv::norm(lens.rectification.value_or(cv::Matx33d::eye()) - cv::Matx33d::eye(), cv::NORM_INF);
  const double shift = cv::norm(lens.projection.value_or(lens.matrix) - lens.matrix, cv::NORM_INF);
  return std::max(turn * lens.matrix(0, 0), shift) >= 0.5;
}

class Undistort final : public Stage {
 public:
  explicit Undistort(const StageSetup& setup)
      : calibrated_(read_lens(setup.params.get<LensParams>(), setup.feed)),
        params_(setup.params.get<UndistortParams>()) {
    const fs::path& file = setup.params.get<LensParams>().lens;
    setup.files->add_input(file);
    if (params_.rectify && !calibrated_.rectification && !calibrated_.projection)
      refuse("rectify is set, but {} has no usable rectification_matrix or projection_matrix", file.string());
    if (params_.rectify || !would_rectifying_matter(calibrated_)) return;
    notes_.push_back(
        fmt::format("{} has a rectification or projection matrix, which only `rectify: true` applies",
                    file.filename().string()));
    log::info("stage \"{}\" of \"{}\": {}", setup.name, setup.feed, notes_[0]);
  }

  [[nodiscard]] std::vector<std::string> notes() const override { return notes_; }

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    calibrated_.require_shape_of(inputs[0]->image.size());
    return *inputs[0];
  }

  void prepare(InputFormats inputs, Device& device) override {
    const Lens lens = calibrated_.scaled_to(inputs[0]->image.size());
    const cv::Matx33d rotation =
        params_.rectify ? lens.rectification.value_or(cv::Matx33d::eye()) : cv::Matx33d::eye();
    cv::Matx33d view = params_.rectify ? lens.projection.value_or(lens.matrix) : lens.matrix;
    view(0, 0) *= params_.zoom;
    view(1, 1) *= params_.zoom;
    const cv::Size size(lens.size.width, lens.size.height);
    cv::Mat_<float> xs;
    cv::Mat_<float> ys;
    if (lens.model == LensModel::fisheye) {
      cv::fisheye::initUndistortRectifyMap(lens.matrix, lens.distortion, rotation, view, size, CV_32FC1, xs,
                                           ys);
    } else {
      cv::initUndistortRectifyMap(lens.matrix, lens.distortion, rotation, view, size, CV_32FC1, xs, ys);
    }
    // In 32nds of a pixel, as cv::remap takes them.
    const auto fixed = [](float at) { return std::abs(at) < 1e5F ? 8 * cvRound(32 * at) : -1024; };
    std::vector<kernels::MapPoint> map(xs.total());
    for (int i = 0; i < size.area(); ++i) map[i] = {fixed(xs(i)), fixed(ys(i))};
    map_ = device.copy_in(std::as_bytes(std::span(map)));
  }

  void enqueue(const Work& work) override {
    kernels::remap(work.input(), work.output, reinterpret_cast<const kernels::MapPoint*>(map_.get()),
                   work.on);
  }

 private:
  Lens calibrated_;
  UndistortParams params_;
  std::vector<std::string> notes_;

  Buffer map_ = no_buffer();
};

}  // namespace

StageInfo undistort_stage() {
  ParamTable params = lens_params();
  params.push_back(param::number("zoom", &UndistortParams::zoom, 0.01, 100,
                                 "Scales the focal length: under 1 shows more of a fisheye's view."));
  params.push_back(
      param::flag("rectify", &UndistortParams::rectify,
                  "Applies a ROS file's rectification and projection matrices, as image_proc does."));
  return {.type = "undistort",
          .summary = "Straightens a fisheye or pinhole lens's picture, with OpenCV's maps.",
          .params = params,
          .make = make_stage<Undistort>,
          .is_pure = true};
}

}  // namespace camlane::stages
