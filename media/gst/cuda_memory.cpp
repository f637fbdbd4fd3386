#include "media/gst/cuda_memory.hpp"

#if CAMLANE_HAS_GST_CUDA
#define GST_USE_UNSTABLE_API
#include <cuda.h>
#include <dlfcn.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#include <map>
#include <mutex>

#include "kernels/cuda_check.hpp"
#include "pipeline/device/cuda_context.hpp"
#endif

namespace camlane::media {

#if CAMLANE_HAS_GST_CUDA
namespace {

/// The runtime's primary context. Decoders in contexts of their own cost twice the CPU and latency.
GstContext* wrap_primary_context(int gpu) {
  if (gst_cuda_load_library() == FALSE) return nullptr;
  const CudaContextGuard guard;
  kernels::check_cuda(cudaSetDevice(gpu), "opening the GPU");
  auto* const primary = static_cast<CUcontext>(current_cuda_context());
  if (primary == nullptr) return nullptr;
  // Never released: GStreamer 1.22 would destroy the context along with its wrapper.
  GstCudaContext* wrapper = gst_cuda_context_new_wrapped(primary, gpu);
  return wrapper != nullptr ? gst_context_new_cuda_context(wrapper) : nullptr;
}

/// Left alone, each nvcodec decoder connects to the desktop for an OpenGL output that camlane never asks for,
/// and complains where there is none.
GstContext* make_absent_display() {
  void* gl = dlopen("libgstgl-1.0.so.0", RTLD_NOW);
  const auto get_type =
      gl != nullptr ? reinterpret_cast<GType (*)()>(dlsym(gl, "gst_gl_display_get_type")) : nullptr;
  if (get_type == nullptr) return nullptr;
  GstContext* context = gst_context_new("gst.gl.GLDisplay", TRUE);
  gst_structure_set(gst_context_writable_structure(context), "gst.gl.GLDisplay", get_type(),
                    gst_object_ref_sink(g_object_new(get_type(), nullptr)), nullptr);
  return context;
}

}  // namespace

bool share_cuda_context(GstElement* pipeline, int gpu) {
  static std::mutex mutex;
  static auto* const contexts = new std::map<int, GstContext*>;

  const std::lock_guard lock(mutex);
  static GstContext* const kDisplay = make_absent_display();
  if (kDisplay != nullptr) gst_element_set_context(pipeline, kDisplay);
  const auto [entry, added] = contexts->try_emplace(gpu);
  if (added) entry->second = wrap_primary_context(gpu);
  if (entry->second != nullptr) gst_element_set_context(pipeline, entry->second);
  return entry->second != nullptr;
}

bool is_in_cuda_memory(GstBuffer* buffer) {
  return gst_buffer_n_memory(buffer) == 1 &&
         gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), GST_CUDA_MEMORY_TYPE_NAME) == TRUE;
}

bool map_cuda_frame(GstVideoFrame& frame, GstVideoInfo& info, GstBuffer* buffer) {
  if (gst_video_frame_map(&frame, &info, buffer, static_cast<GstMapFlags>(GST_MAP_READ | GST_MAP_CUDA)) ==
      FALSE)
    return false;
#if GST_CHECK_VERSION(1, 24, 0)
  gst_cuda_memory_sync(GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, 0)));
#endif
  return true;
}
#else
bool share_cuda_context(GstElement* /*pipeline*/, int /*gpu*/) { return false; }
bool is_in_cuda_memory(GstBuffer* /*buffer*/) { return false; }
bool map_cuda_frame(GstVideoFrame& /*frame*/, GstVideoInfo& /*info*/, GstBuffer* /*buffer*/) { return false; }
#endif

}  // namespace camlane::media
