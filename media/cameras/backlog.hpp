#pragma once

#include <atomic>

#include "media/gst/library.hpp"

namespace camlane::media {

/// A queue before a live stream's decoder. Packets that have waited too long in it are dropped, up to the
/// next key frame, and added to `dropped`. Without it a slow decoder's backlog would grow for ever inside the
/// source.
Owned<GstElement> make_backlog(bool only_key_frames, std::shared_ptr<std::atomic<std::int64_t>> dropped);

}  // namespace camlane::media
