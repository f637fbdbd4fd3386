#include "pipeline/base/background_writer.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "pipeline/base/thread.hpp"

namespace camlane::pipeline {

struct BackgroundWriter::State {
  struct Item {
    std::string text;
    std::int64_t records;

    [[nodiscard]] std::size_t bytes() const { return sizeof(Item) + text.capacity(); }
  };

  State(std::size_t most, Write function) : most_bytes(most), write(std::move(function)) {}

  Item pop() {
    bytes -= items.front().bytes();
    Item item = std::move(items.front());
    items.pop_front();
    return item;
  }

  void serve() {
    block_write_signals();
    std::unique_lock lock(mutex);
    while (true) {
      has_work.wait(lock, [&] { return closed || !items.empty(); });
      if (closed) return;
      const Item item = pop();
      const std::int64_t lost_before = lost;
      writing_since = now();
      lock.unlock();
      try {
        write(item.text, lost_before);
        lock.lock();
      } catch (const std::exception& error) {
        lock.lock();
        failure = error.what();
        lost += item.records;
      }
      waiting -= item.records;
      writing_since = 0;
      has_written.notify_all();
    }
  }

  template <class Condition>
  bool wait_until(const Condition& is_met, const GivesUp& gives_up) {
    constexpr auto kAskEvery = std::chrono::milliseconds(50);
    std::unique_lock lock(mutex);
    while (!is_met()) {
      if (gives_up(writing_since != 0 ? now() - writing_since : 0)) return false;
      has_written.wait_for(lock, kAskEvery);
    }
    return true;
  }

  const std::size_t most_bytes;
  const Write write;
  std::mutex mutex;
  std::condition_variable has_work;
  std::condition_variable has_written;
  std::deque<Item> items;
  std::size_t bytes = 0;
  /// Records that are queued or being written.
  std::int64_t waiting = 0;
  std::int64_t lost = 0;
  Nanos writing_since = 0;
  std::string failure;
  bool closed = false;
};

BackgroundWriter::BackgroundWriter(std::size_t most_bytes, Write write)
    : state_(std::make_shared<State>(most_bytes, std::move(write))),
      // It must not keep its starter's log alive, which may be what owns it.
      thread_(start_thread_without_log([state = state_] { state->serve(); })) {}

BackgroundWriter::~BackgroundWriter() {
  std::unique_lock lock(state_->mutex);
  state_->closed = true;
  const bool is_writing = state_->writing_since != 0;
  state_->has_work.notify_all();
  lock.unlock();
  if (is_writing) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void BackgroundWriter::add(std::string text, std::int64_t records) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  state.items.push_back({std::move(text), records});
  state.bytes += state.items.back().bytes();
  state.waiting += records;
  while (state.bytes > state.most_bytes && state.items.size() > 1) {
    const std::int64_t dropped = state.pop().records;
    state.waiting -= dropped;
    state.lost += dropped;
  }
  state.has_work.notify_one();
}

bool BackgroundWriter::wait_for_room(const GivesUp& gives_up) {
  // The other half is for what several such callers add at once, and for those that cannot wait.
  return state_->wait_until([&] { return state_->bytes <= state_->most_bytes / 2; }, gives_up);
}

bool BackgroundWriter::drain(const GivesUp& gives_up) {
  return state_->wait_until([&] { return state_->items.empty() && state_->writing_since == 0; }, gives_up);
}

std::int64_t BackgroundWriter::lost() const {
  const std::lock_guard lock(state_->mutex);
  return state_->lost;
}

std::int64_t BackgroundWriter::unwritten() const {
  const std::lock_guard lock(state_->mutex);
  return state_->lost + state_->waiting;
}

std::string BackgroundWriter::failure() const {
  const std::lock_guard lock(state_->mutex);
  return state_->failure;
}

}  // namespace camlane::pipeline
