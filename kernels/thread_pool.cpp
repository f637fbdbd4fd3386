#include "kernels/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <system_error>

namespace camlane::kernels {

struct ThreadPool::Loop {
  const void* body;
  Call call;
  int count;
  int bands;
  std::vector<bool> is_taken = std::vector<bool>(bands);
  int started = 0;
  /// Changed only under the lock.
  std::atomic<int> finished = 0;
};

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return std::max(1, CPU_COUNT(&allowed));
}

ThreadPool::ThreadPool(int threads) {
  const int total = threads > 0 ? threads : usable_cores();
  workers_.reserve(total);
  try {
    for (int i = 1; i < total; ++i) workers_.emplace_back([this, i] { serve(i); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // Callers work on their own loops, so fewer workers only make them slower.
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_ready_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(int count, const void* body, Call call) {
  constexpr int kSmallestBand = 16;
  const int bands = std::clamp(count / kSmallestBand, 1, 2 * threads());
  if (bands == 1 || workers_.empty()) return call(body, 0, count);
  Loop loop{body, call, count, bands};
  std::unique_lock lock(mutex_);
  open_loops_.push_back(&loop);
  work_ready_.notify_all();
  while (loop.started < loop.bands) work_on(loop, 0, lock);
  // The others are usually about to finish, and going to sleep would take longer than waiting for them.
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (loop.finished != loop.bands && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  // Also so that the last worker has let go of the loop.
  lock.lock();
  loop_done_.wait(lock, [&] { return loop.finished == loop.bands; });
}

void ThreadPool::work_on(Loop& loop, int thread, std::unique_lock<std::mutex>& lock) {
  // A thread starts at the same rows in every loop, so its core's cache often holds them from the stage
  // before.
  int band = thread * loop.bands / threads();
  while (loop.is_taken[band]) band = (band + 1) % loop.bands;
  loop.is_taken[band] = true;
  ++loop.started;
  if (loop.started == loop.bands) std::erase(open_loops_, &loop);
  lock.unlock();
  loop.call(loop.body, loop.count * band / loop.bands, loop.count * (band + 1) / loop.bands);
  lock.lock();
  if (++loop.finished == loop.bands) loop_done_.notify_all();
}

void ThreadPool::serve(int thread) {
  std::unique_lock lock(mutex_);
  while (true) {
    work_ready_.wait(lock, [&] { return stopping_ || !open_loops_.empty(); });
    if (stopping_) return;
    work_on(*open_loops_.front(), thread, lock);
  }
}

}  // namespace camlane::kernels
