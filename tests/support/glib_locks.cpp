// Preloaded for ThreadSanitizer, which cannot see GLib's locks: they are futexes in a library that it did not
// compile. Told of them, it can check the code that GStreamer's threads run, which need not be suppressed.

#include <dlfcn.h>
#include <glib.h>

// Weak, since the tests also start programs that have no sanitizer.
extern "C" __attribute__((weak)) void __tsan_acquire(void* address);
extern "C" __attribute__((weak)) void __tsan_release(void* address);

namespace {

template <class Function>
Function* glib_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libglib-2.0.so.0", RTLD_NOW), name));
}

void acquired(void* lock) {
  if (__tsan_acquire != nullptr) __tsan_acquire(lock);
}

void releasing(void* lock) {
  if (__tsan_release != nullptr) __tsan_release(lock);
}

}  // namespace

#pragma GCC visibility push(default)

void g_mutex_lock(GMutex* mutex) {
  static auto* const kOriginal = glib_function<decltype(g_mutex_lock)>(__func__);
  kOriginal(mutex);
  acquired(mutex);
}

void g_mutex_unlock(GMutex* mutex) {
  static auto* const kOriginal = glib_function<decltype(g_mutex_unlock)>(__func__);
  releasing(mutex);
  kOriginal(mutex);
}

void g_cond_wait(GCond* condition, GMutex* mutex) {
  static auto* const kOriginal = glib_function<decltype(g_cond_wait)>(__func__);
  releasing(mutex);
  kOriginal(condition, mutex);
  acquired(mutex);
}

gboolean g_cond_wait_until(GCond* condition, GMutex* mutex, gint64 end_time) {
  static auto* const kOriginal = glib_function<decltype(g_cond_wait_until)>(__func__);
  releasing(mutex);
  const gboolean signalled = kOriginal(condition, mutex, end_time);
  acquired(mutex);
  return signalled;
}

#pragma GCC visibility pop
