#include <opencv2/calib3d.hpp>

#include "kernels/remap/remap.hpp"
#include "pipeline/files/file_claims.hpp"
#include "stages/filters/filters.hpp"
#include "stages/rig/lens_file.hpp"

namespace camlane::stages {
namespace {

struct UndistortParams {
  double zoom = 1;
};

class Undistort final : public Stage {
 public:
  explicit Undistort(const StageSetup& setup)
      : calibrated_(read_lens(setup.params.get<LensParams>(), setup.feed)),
        zoom_(setup.params.get<UndistortParams>().zoom) {
    setup.files.add_input(setup.params.get<LensParams>().lens);
  }

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    calibrated_.require_shape_of(inputs[0]->image.size());
    return *inputs[0];
  }

  void prepare(InputFormats inputs, Device& device) override {
    const Lens lens = calibrated_.scaled_to(inputs[0]->image.size());
    cv::Matx33d view = lens.matrix;
    view(0, 0) *= zoom_;
    view(1, 1) *= zoom_;
    const cv::Size size(lens.size.width, lens.size.height);
    cv::Mat_<float> xs;
    cv::Mat_<float> ys;
    if (lens.model == LensModel::fisheye) {
      cv::fisheye::initUndistortRectifyMap(lens.matrix, lens.distortion, cv::Matx33d::eye(), view, size,
                                           CV_32FC1, xs, ys);
    } else {
      cv::initUndistortRectifyMap(lens.matrix, lens.distortion, cv::Matx33d::eye(), view, size, CV_32FC1, xs,
                                  ys);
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
  double zoom_;

  Buffer map_ = no_buffer();
};

}  // namespace

StageInfo undistort_stage() {
  ParamTable params = lens_params();
  params.push_back(param::number("zoom", &UndistortParams::zoom, 0.01, 100,
                                 "Scales the focal length: under 1 shows more of a fisheye's view."));
  return {.type = "undistort",
          .summary = "Straightens a fisheye or pinhole lens's picture, with OpenCV's maps.",
          .params = params,
          .make = make_stage<Undistort>};
}

}  // namespace camlane::stages
