#include "tools/bench/peers/surround_workload.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/check/reference.hpp"
#include "kernels/surround/sampling.hpp"
#include "media/pictures/opencv.hpp"
#include "stages/rig/bowl_map.hpp"
#include "stages/rig/virtual_rig.hpp"

namespace camlane::tools {

using kernels::Picture;
using namespace stages;  // NOLINT(google-build-using-namespace)

struct SurroundWorkload::Map : ViewMap {};

namespace {

struct CameraLayer {
  cv::Mat picture;
  cv::Rect part;
  cv::Mat places;
  cv::Mat fractions;
  cv::Mat weights;
  cv::Mat warped;
};

CameraLayer layer_of(const ViewMap& map, cv::Size size, int camera, const ImageView& picture) {
  cv::Mat_<cv::Vec2f> places(size, cv::Vec2f());
  cv::Mat_<std::uint8_t> weights(size, 0);
  for (int i = 0; i < size.area(); ++i) {
    for (const auto& [spot, weight] :
         {std::pair<kernels::Spot, int>{map.first[i], 255 - map.blend[i]}, {map.second[i], map.blend[i]}}) {
      if (map.blend[i] == kernels::kPainted || spot == kernels::kNoSpot || kernels::camera_of(spot) != camera)
        continue;
      const cv::Vec2i at(kernels::spot_x(spot, picture.width()), kernels::spot_y(spot, picture.height()));
      places(i) = cv::Vec2f(at) / 256;
      weights(i) = weight;
    }
  }
  CameraLayer layer;
  layer.part = cv::boundingRect(weights);
  if (layer.part.empty()) return layer;
  cv::cvtColor(as_mat(picture), layer.picture, cv::COLOR_RGBA2RGB);
  cv::cvtColor(weights(layer.part), layer.weights, cv::COLOR_GRAY2RGB);
  cv::convertMaps(places(layer.part), cv::noArray(), layer.places, layer.fractions, CV_16SC2);
  return layer;
}

}  // namespace

SurroundWorkload::SurroundWorkload(View view)
    : format_(view == View::top ? ImageFormat{PixelFormat::rgba, 1200, 1600}
                                : ImageFormat{PixelFormat::rgba, 1280, 720}) {
  const Rig rig = virtual_rig();
  const Size size = format_.size();
  const Perspective backward(viewpoint_towards({-1, 0}, rig.vehicle, size), size);
  map_ = std::make_shared<Map>(
      Map{view == View::top ? make_ground_map(rig, {size, 0.01}) : make_bowl_map(rig, {backward, {}})});
  for (const std::string& name : virtual_camera_names()) {
    cv::Mat rgb;
    virtual_camera(name, kVirtualPictureSize)(0, rgb);
    cv::cvtColor(rgb,
                 as_mat(pictures_.emplace_back(ImageFormat{PixelFormat::rgba, rgb.cols, rgb.rows}).view()),
                 cv::COLOR_RGB2RGBA);
  }
}

SurroundWorkload::Draw SurroundWorkload::kernel(Memory memory) const {
  const auto table_of = [memory](const auto& entries) { return kernels::as_table(entries).copy_to(memory); };
  const std::array tables = {table_of(map_->first),
                             table_of(map_->second),
                             table_of(map_->blend),
                             table_of(map_->patches),
                             table_of(std::vector<kernels::RigGains>(2)),
                             table_of(std::vector<kernels::OverlapSurvey>(1))};
  return [tables, patches = map_->view().patch_count, turn = 0](
             std::span<const ImageView> inputs, const ImageView& out, const Executor& on) mutable {
    const auto table = [&](int index) { return tables[index].view().plane(); };
    auto* gains = table(4).row<kernels::RigGains>(0);
    kernels::SurroundJob job = {{},
                                {table(0).row<kernels::Spot>(0), table(1).row<kernels::Spot>(0),
                                 table(2).data, table(3).row<kernels::OverlapPatch>(0), patches},
                                gains + turn,
                                gains + 1 - turn};
    job.survey = table(5).row<kernels::OverlapSurvey>(0);
    turn = 1 - turn;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      job.cameras[i] = {inputs[i].plane(), inputs[i].format.size()};
    kernels::surround(job, out, on);
  };
}

std::function<void()> SurroundWorkload::opencv() const {
  std::vector<CameraLayer> layers;
  layers.reserve(pictures_.size());
  for (const Picture& picture : pictures_)
    layers.push_back(
        layer_of(*map_, {format_.width, format_.height}, static_cast<int>(layers.size()), picture.view()));
  std::erase_if(layers, [](const CameraLayer& layer) { return layer.part.empty(); });
  return [layers, view = cv::Mat(format_.height, format_.width, CV_8UC3)]() mutable {
    view.setTo(0);
    for (CameraLayer& layer : layers) {
      cv::remap(layer.picture, layer.warped, layer.places, layer.fractions, cv::INTER_LINEAR);
      cv::multiply(layer.warped, layer.weights, layer.warped, 1 / 255.0);
      cv::add(view(layer.part), layer.warped, view(layer.part));
    }
  };
}

}  // namespace camlane::tools
