#include "pipeline/frame.hpp"

#include <algorithm>
#include <stdexcept>

namespace camlane::pipeline {

FramePool::FramePool(Device& device, const FrameFormat& format, Memory memory, int buffers,
                     std::optional<Event::Use> event)
    : format_(format), memory_(memory) {
  for (int i = 0; i < buffers; ++i) {
    const std::size_t bytes = kernels::layout_bytes(format.image);
    buffers_.push_back(
        std::make_shared<PooledBuffer>(PooledBuffer{bytes > 0 ? device.allocate(bytes, memory) : no_buffer(),
                                                    event ? device.make_event(*event) : nullptr}));
  }
}

bool FramePool::has_free_buffer() const {
  return std::any_of(buffers_.begin(), buffers_.end(),
                     [](const auto& entry) { return entry.use_count() == 1; });
}

Frame FramePool::acquire() {
  for (const std::shared_ptr<PooledBuffer>& entry : buffers_) {
    if (entry.use_count() != 1) continue;
    // Locking a weak pointer acquires, so the last holder's reads are ordered before our writes.
    const std::shared_ptr<PooledBuffer> lease = std::weak_ptr(entry).lock();
    return {kernels::lay_out(format_.image, lease->buffer.get(), memory_),
            format_,
            {},
            lease->ready.get(),
            lease};
  }
  throw std::logic_error("a frame pool ran dry: a consumer holds more frames than its quota");
}

}  // namespace camlane::pipeline
