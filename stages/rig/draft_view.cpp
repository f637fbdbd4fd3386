#include "stages/rig/draft_view.hpp"

#include "media/pictures/opencv.hpp"
#include "media/pictures/pictures.hpp"
#include "stages/rig/ground_map.hpp"

namespace camlane::stages {

std::string draw_draft_view(const Rig& rig, const std::vector<cv::Mat>& stills) {
  const GroundView view = {{600, 800}, std::max(rig.vehicle.length / 250, rig.vehicle.width / 200)};
  const ViewMap map = make_ground_map(rig, view);
  const kernels::RigGains even;
  kernels::RigGains measured;
  kernels::SurroundJob job = {{}, map.view(), &even, &measured};
  for (std::size_t i = 0; i < stills.size(); ++i) {
    if (stills[i].empty()) continue;
    job.cameras[i] = {as_view(stills[i], PixelFormat::rgba).plane(), {stills[i].cols, stills[i].rows}};
  }
  kernels::surround(job, {}, Executor::cpu());
  const cv::Mat pixels(view.size.height, view.size.width, CV_8UC4);
  kernels::surround({job.cameras, job.map, &measured}, as_view(pixels, PixelFormat::rgba), Executor::cpu());
  return encode_picture(as_view(pixels, PixelFormat::rgba), ".jpg", 88);
}

}  // namespace camlane::stages
