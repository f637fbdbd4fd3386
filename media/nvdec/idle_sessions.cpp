#include "media/nvdec/idle_sessions.hpp"

#include "pipeline/device/cuda_context.hpp"

namespace camlane::media {

IdleSessions::~IdleSessions() {
  const CudaContextGuard guard;
  try {
    for (const Entry& entry : entries_) {
      entry.device->bind_thread();
      end_session(entry.session);
    }
  } catch (const std::exception& error) {
    log::debug("NVDEC: {}", error.what());
  }
}

CUvideodecoder IdleSessions::start(const NvdecSetup& setup, bool must_be_new) {
  std::unique_lock lock(mutex_);
  const auto fitting = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return !must_be_new && is_same_session(entry.setup, setup);
  });
  if (fitting != entries_.end()) {
    CUvideodecoder session = fitting->session;
    entries_.erase(fitting);
    return session;
  }
  CUvideodecoder oldest = nullptr;
  if (!entries_.empty()) {
    oldest = entries_.front().session;
    entries_.pop_front();
  }
  lock.unlock();
  if (oldest != nullptr) end_session(oldest);
  return start_session(setup);
}

void IdleSessions::keep(CUvideodecoder session, const NvdecSetup& setup, std::shared_ptr<Device> device) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({session, setup, std::move(device)});
}

}  // namespace camlane::media
