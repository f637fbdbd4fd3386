#include "media/pictures/jpeg_encoder.hpp"

#include "kernels/copy/copy.hpp"
#include "media/pictures/picture_encoding.hpp"

namespace camlane::media {

void JpegEncoder::prepare() {
  try {
    if (uses_gpu_ && !gpu_) gpu_.emplace(device_);
  } catch (const std::exception& error) {
    give_up_on_gpu(error);
  }
}

void JpegEncoder::give_up_on_gpu(const std::exception& error) {
  log::warn("{}; encoding JPEG on the CPU", error.what());
  uses_gpu_ = false;
  gpu_.reset();
}

ImageView JpegEncoder::on_host(const ImageView& picture) {
  if (picture.memory != Memory::device) return picture;
  device_.bind_thread();
  if (!download_) download_ = device_.make_stream();
  kernels::copy(picture, downloaded_.reset(picture.format), download_->executor());
  const std::unique_ptr<Event> copied = device_.make_event(Event::Use::wake);
  download_->record(*copied);
  copied->wait();
  return downloaded_.view();
}

std::string JpegEncoder::encode(const ImageView& picture, int quality) {
  prepare();
  try {
    if (uses_gpu_) return gpu_->encode(picture, quality);
  } catch (const std::exception& error) {
    give_up_on_gpu(error);
  }
  return encode_picture(on_host(picture), ".jpg", quality);
}

}  // namespace camlane::media
