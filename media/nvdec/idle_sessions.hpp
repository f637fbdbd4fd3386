#pragma once

#include <deque>
#include <mutex>

#include "media/nvdec/cuvid.hpp"

namespace camlane::media {

/// One GPU's NVDEC sessions whose files have ended, kept for later files. The driver makes and destroys them
/// one at a time, and takes as long over that as it does to decode a short clip. Any thread may use it.
class IdleSessions {
 public:
  IdleSessions() = default;
  ~IdleSessions();
  IdleSessions(const IdleSessions&) = delete;
  IdleSessions& operator=(const IdleSessions&) = delete;

  /// On the thread's GPU. A new session takes the place of an idle one, so there are never more than have
  /// been at work at once. One that is used again still holds its last pictures, so `must_be_new` is for a
  /// stream that may refer to pictures that it lacks.
  CUvideodecoder start(const NvdecSetup& setup, bool must_be_new);
  /// It must have nothing left to decode.
  void keep(CUvideodecoder session, const NvdecSetup& setup, std::shared_ptr<Device> device);

 private:
  struct Entry {
    CUvideodecoder session = nullptr;
    NvdecSetup setup;
    std::shared_ptr<Device> device;
  };

  std::mutex mutex_;
  /// The oldest first.
  std::deque<Entry> entries_;
};

}  // namespace camlane::media
