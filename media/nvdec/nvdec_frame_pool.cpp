#include "media/nvdec/nvdec_frame_pool.hpp"

#include "media/decode/decode_request.hpp"

namespace camlane::media {

std::shared_ptr<NvdecFramePool> make_nvdec_frame_pool() { return std::make_shared<NvdecFramePool>(); }

Frame NvdecFramePool::acquire(const ImageFormat& format, Memory memory, Device& device) {
  const std::size_t bytes = kernels::layout_bytes(format);
  std::unique_ptr<Slot> slot;
  // Those of an earlier size are freed, outside the lock.
  while (!slot || slot->bytes != bytes) {
    slot.reset();
    std::unique_lock lock(mutex_);
    if (free_.empty()) {
      lock.unlock();
      slot = std::make_unique<Slot>(Slot{device.allocate(bytes, memory), bytes});
    } else {
      slot = std::move(free_.back());
      free_.pop_back();
    }
  }
  Frame frame = {.view = kernels::lay_out(format, slot->buffer.get(), memory), .format = {format}};
  frame.lease = std::shared_ptr<Slot>(slot.release(),
                                      [pool = shared_from_this()](Slot* done) { pool->give_back(done); });
  return frame;
}

void NvdecFramePool::give_back(Slot* slot) {
  std::unique_ptr<Slot> owned(slot);
  const std::lock_guard lock(mutex_);
  free_.push_back(std::move(owned));
}

}  // namespace camlane::media
