#pragma once

#include <memory>

// Owners for GStreamer's objects, without its headers, which only this room may include.

using GError = struct _GError;
using GMainContext = struct _GMainContext;
using GstBuffer = struct _GstBuffer;
using GstCaps = struct _GstCaps;
using GstElement = struct _GstElement;
using GstRTSPMedia = struct _GstRTSPMedia;
using GstRTSPServer = struct _GstRTSPServer;
using GstSample = struct _GstSample;

namespace camlane::media {

struct GstRelease {
  void operator()(GstCaps* caps) const;
  void operator()(GstSample* sample) const;
  void operator()(GstBuffer* buffer) const;
  void operator()(GError* error) const;
  void operator()(char* text) const;
  /// Any GObject.
  void operator()(void* object) const;
};

template <class T>
using Owned = std::unique_ptr<T, GstRelease>;

template <class T>
Owned<T> own(T* pointer) {
  return Owned<T>(pointer);
}

}  // namespace camlane::media
