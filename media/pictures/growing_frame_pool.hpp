#pragma once

#include <mutex>

#include "media/common.hpp"

namespace camlane::media {

/// A pool for frames that are copied out of a decoder's or a camera's own memory. It grows to what is held at
/// once, which its users bound. Any thread may use it, and it lives until its last frame is let go.
class GrowingFramePool : public std::enable_shared_from_this<GrowingFramePool> {
 public:
  /// On the thread's GPU, or in pinned memory.
  Frame acquire(const ImageFormat& format, Memory memory, Device& device);

 private:
  struct SizedBuffer {
    Buffer buffer;
    std::size_t bytes = 0;
  };

  void give_back(SizedBuffer* sized);

  std::mutex mutex_;
  std::vector<std::unique_ptr<SizedBuffer>> free_;
};

}  // namespace camlane::media
