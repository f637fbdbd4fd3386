#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace camlane::kernels {

/// Splits loops over threads. Several callers may use it at once, and each works on its own loop too.
class ThreadPool {
 public:
  /// `threads` counts the caller; 0 means one for each core that this process may use.
  explicit ThreadPool(int threads = 0);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `body(begin, end)` on bands that cover [0, count), and returns when all are done. If any has
  /// thrown, it then throws that.
  template <class Body>
  void for_bands(int count, const Body& body) {
    run(count, &body,
        [](const void* erased, int begin, int end) { (*static_cast<const Body*>(erased))(begin, end); });
  }

 private:
  using Call = void (*)(const void*, int, int);
  struct Loop;

  void run(int count, const void* body, Call call);
  /// The caller is thread 0.
  void work_on(Loop& loop, int thread) const;
  [[nodiscard]] Loop* loop_with_work() const;
  void serve(int thread);

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable loop_done_;
  std::vector<Loop*> open_loops_;
  /// For waiting without the lock.
  std::atomic<unsigned> loops_opened_ = 0;
  std::chrono::steady_clock::time_point last_loop_ended_;
  bool loops_follow_closely_ = false;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

int usable_cores();

}  // namespace camlane::kernels
