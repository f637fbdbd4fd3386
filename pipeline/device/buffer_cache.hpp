#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "pipeline/device/device.hpp"

namespace camlane::pipeline {

/// Keeps buffers that are let go for the next that asks for their size. Pinning memory takes milliseconds,
/// and while CUDA frees a buffer every pipeline on that GPU stands still. Any thread may use it, and a buffer
/// may outlive it.
class BufferCache : public std::enable_shared_from_this<BufferCache> {
 public:
  using Allocate = std::function<Buffer(std::size_t bytes, Memory memory)>;

  /// `synchronize` waits for all the work that is queued on the device.
  BufferCache(Allocate allocate, std::function<void()> synchronize, std::size_t most_idle_bytes)
      : allocate_(std::move(allocate)),
        synchronize_(std::move(synchronize)),
        most_idle_bytes_(most_idle_bytes) {}

  Buffer allocate(std::size_t bytes, Memory memory);
  [[nodiscard]] std::size_t idle_bytes_in(Memory memory) const;
  /// Frees the idle buffers. Returns whether there were any.
  bool drop_idle();

 private:
  struct Block {
    Buffer buffer = no_buffer();
    std::size_t bytes = 0;
    Memory memory = Memory::device;
    /// Its place among all that have come back, from 1.
    std::uint64_t returned = 0;
  };
  struct Loans;

  static Loans& loans();
  static void end_loan(void* data);
  std::optional<Block> take_idle(std::size_t bytes, Memory memory);
  Block make_block(std::size_t bytes, Memory memory);
  void keep(Block block);
  /// Returns whether it freed any.
  bool shrink_to(std::size_t bytes);

  Allocate allocate_;
  std::function<void()> synchronize_;
  std::size_t most_idle_bytes_;

  mutable std::mutex mutex_;
  /// The oldest first.
  std::list<Block> idle_;
  std::size_t idle_bytes_ = 0;
  std::uint64_t returns_ = 0;
  /// No queued work uses the blocks that came back up to here.
  std::uint64_t settled_returns_ = 0;
};

/// Gives a CUDA device such a cache, and leaves any other as it is. For before the device is first used.
void keep_freed_buffers(Device& device);
/// For when a driver finds no memory, since `free_bytes` counts those buffers as free. Returns whether there
/// were any.
bool drop_freed_buffers(Device& device);

}  // namespace camlane::pipeline
