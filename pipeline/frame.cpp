#include "pipeline/frame.hpp"

#include <algorithm>
#include <stdexcept>

namespace camlane::pipeline {

FramePool::FramePool(Device& device, const FrameFormat& format, Memory memory, int slots,
                     std::optional<Event::Use> event)
    : format_(format), memory_(memory) {
  for (int i = 0; i < slots; ++i) {
    const std::size_t bytes = kernels::layout_bytes(format.image);
    slots_.push_back(std::make_shared<Slot>(Slot{bytes > 0 ? device.allocate(bytes, memory) : no_buffer(),
                                                 event ? device.make_event(*event) : nullptr}));
  }
}

bool FramePool::has_free_slot() const {
  return std::any_of(slots_.begin(), slots_.end(), [](const auto& slot) { return slot.use_count() == 1; });
}

Frame FramePool::acquire() {
  for (const std::shared_ptr<Slot>& slot : slots_) {
    if (slot.use_count() != 1) continue;
    // Locking a weak pointer acquires, so the last holder's reads are ordered before our writes.
    const std::shared_ptr<Slot> lease = std::weak_ptr(slot).lock();
    return {kernels::lay_out(format_.image, lease->buffer.get(), memory_),
            format_,
            {},
            lease->ready.get(),
            lease};
  }
  throw std::logic_error("a frame pool ran dry: a consumer holds more frames than its quota");
}

}  // namespace camlane::pipeline
