#include "kernels/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <system_error>

namespace camlane::kernels {

namespace {

using Clock = std::chrono::steady_clock;

/// About what it costs a thread to go to sleep and be woken.
constexpr std::chrono::microseconds kShortWait(50);

template <class Condition>
void wait_awake(const Condition& is_over) {
  const Clock::time_point deadline = Clock::now() + kShortWait;
  while (!is_over() && Clock::now() < deadline) std::this_thread::yield();
}

/// Nobody holds the pool's lock for long, and a thread that slept on it would hold up the loop.
std::unique_lock<std::mutex> lock_awake(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  wait_awake([&] { return lock.try_lock(); });
  if (!lock.owns_lock()) lock.lock();
  return lock;
}

}  // namespace

struct ThreadPool::Loop {
  const void* body;
  Call call;
  int count;
  int bands;
  std::vector<std::atomic<bool>> is_taken = std::vector<std::atomic<bool>>(bands);
  std::atomic<int> taken = 0;
  /// The workers that are in it. They enter under the lock.
  std::atomic<int> workers = 0;
  /// What a band has thrown. Only the first to fail writes it.
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure = nullptr;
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
  {
    const std::unique_lock lock = lock_awake(mutex_);
    loops_follow_closely_ = Clock::now() - last_loop_ended_ < kShortWait;
    open_loops_.push_back(&loop);
    ++loops_opened_;
  }
  work_ready_.notify_all();
  work_on(loop, 0);
  // The others are usually about to finish.
  wait_awake([&] { return loop.workers == 0; });
  std::unique_lock lock = lock_awake(mutex_);
  std::erase(open_loops_, &loop);
  loop_done_.wait(lock, [&] { return loop.workers == 0; });
  last_loop_ended_ = Clock::now();
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::work_on(Loop& loop, int thread) const {
  // A thread starts at the same rows in every loop, so its core's cache often holds them from the stage
  // before.
  const int first = thread * loop.bands / threads();
  for (int i = 0; i < loop.bands && loop.taken < loop.bands; ++i) {
    const int band = (first + i) % loop.bands;
    if (loop.is_taken[band] || loop.is_taken[band].exchange(true)) continue;
    ++loop.taken;
    try {
      loop.call(loop.body, loop.count * band / loop.bands, loop.count * (band + 1) / loop.bands);
    } catch (...) {
      if (!loop.has_failed.exchange(true)) loop.failure = std::current_exception();
    }
  }
}

ThreadPool::Loop* ThreadPool::loop_with_work() const {
  const auto found = std::find_if(open_loops_.begin(), open_loops_.end(),
                                  [](const Loop* loop) { return loop->taken < loop->bands; });
  return found != open_loops_.end() ? *found : nullptr;
}

void ThreadPool::serve(int thread) {
  while (true) {
    std::unique_lock lock = lock_awake(mutex_);
    Loop* loop = nullptr;
    work_ready_.wait(lock, [&] {
      loop = loop_with_work();
      return loop != nullptr || stopping_;
    });
    if (loop == nullptr) return;
    ++loop->workers;
    // Between a camera's frames it sleeps at once, and leaves the core to others.
    const bool awaits_the_next = loops_follow_closely_ && open_loops_.size() == 1;
    const unsigned opened = loops_opened_;
    lock.unlock();
    work_on(*loop, thread);
    // The loop may be gone after this.
    if (--loop->workers == 0) {
      lock = lock_awake(mutex_);
      loop_done_.notify_all();
      lock.unlock();
    }
    if (awaits_the_next) wait_awake([&] { return loops_opened_ != opened; });
  }
}

}  // namespace camlane::kernels
