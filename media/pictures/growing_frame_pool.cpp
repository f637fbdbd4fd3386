#include "media/pictures/growing_frame_pool.hpp"

namespace camlane::media {

Frame GrowingFramePool::acquire(const ImageFormat& format, Memory memory, Device& device) {
  const std::size_t bytes = kernels::layout_bytes(format);
  std::unique_ptr<SizedBuffer> sized;
  // Those of an earlier size are freed, outside the lock.
  while (!sized || sized->bytes != bytes) {
    sized.reset();
    std::unique_lock lock(mutex_);
    if (free_.empty()) {
      lock.unlock();
      sized = std::make_unique<SizedBuffer>(SizedBuffer{device.allocate(bytes, memory), bytes});
    } else {
      sized = std::move(free_.back());
      free_.pop_back();
    }
  }
  Frame frame = {.view = kernels::lay_out(format, sized->buffer.get(), memory), .format = {format}};
  frame.lease = std::shared_ptr<SizedBuffer>(
      sized.release(), [pool = shared_from_this()](SizedBuffer* done) { pool->give_back(done); });
  return frame;
}

void GrowingFramePool::give_back(SizedBuffer* sized) {
  std::unique_ptr<SizedBuffer> owned(sized);
  const std::lock_guard lock(mutex_);
  free_.push_back(std::move(owned));
}

}  // namespace camlane::media
