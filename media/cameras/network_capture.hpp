#pragma once

#include "media/cameras/camera_stream.hpp"
#include "media/network/network_camera.hpp"

// Each feeds the stream on the caller's thread until the camera ends it. They throw why it failed, and also
// once `stop` is raised.
namespace camlane::media {

void capture_rtsp(NetworkCamera& camera, const std::shared_ptr<CameraStream>& stream, const Flag& stop);
void capture_http(NetworkCamera& camera, const std::shared_ptr<CameraStream>& stream, const Flag& stop);

}  // namespace camlane::media
