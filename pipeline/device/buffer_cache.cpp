#include "pipeline/device/buffer_cache.hpp"

#include <algorithm>
#include <map>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {

/// The blocks in use, of all caches, since a `Buffer`'s deleter is given only the address.
struct BufferCache::Loans {
  struct Loan {
    Block block;
    std::weak_ptr<BufferCache> cache;
  };

  std::mutex mutex;
  std::map<void*, Loan> by_address;
};

BufferCache::Loans& BufferCache::loans() {
  // Never destroyed: a thread that was left behind may let go of a frame while the process exits.
  static auto* const kept = new Loans;
  return *kept;
}

Buffer BufferCache::allocate(std::size_t bytes, Memory memory) {
  std::optional<Block> block = take_idle(bytes, memory);
  if (!block) block = make_block(bytes, memory);
  std::uint8_t* data = block->buffer.get();
  const std::lock_guard lock(loans().mutex);
  loans().by_address.emplace(data, Loans::Loan{std::move(*block), weak_from_this()});
  return {data, end_loan};
}

void BufferCache::end_loan(void* data) {
  std::unique_lock lock(loans().mutex);
  auto loan = loans().by_address.extract(data);
  lock.unlock();
  if (const auto cache = loan.mapped().cache.lock()) cache->keep(std::move(loan.mapped().block));
}

std::size_t BufferCache::idle_bytes_in(Memory memory) const {
  const std::lock_guard lock(mutex_);
  std::size_t bytes = 0;
  for (const Block& block : idle_) bytes += block.memory == memory ? block.bytes : 0;
  return bytes;
}

bool BufferCache::drop_idle() { return shrink_to(0); }

std::optional<BufferCache::Block> BufferCache::take_idle(std::size_t bytes, Memory memory) {
  std::unique_lock lock(mutex_);
  const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Block& block) {
    return block.bytes == bytes && block.memory == memory;
  });
  if (found == idle_.end()) return {};
  Block block = std::move(*found);
  idle_.erase(found);
  idle_bytes_ -= bytes;
  if (block.returned <= settled_returns_) return block;
  // Freeing it would have waited for the work that uses it, and its last owner may rely on that.
  const std::uint64_t returns = returns_;
  lock.unlock();
  synchronize_();
  lock.lock();
  settled_returns_ = std::max(settled_returns_, returns);
  return block;
}

BufferCache::Block BufferCache::make_block(std::size_t bytes, Memory memory) {
  try {
    return {allocate_(bytes, memory), bytes, memory};
  } catch (const OutOfMemory&) {
    drop_idle();
    return {allocate_(bytes, memory), bytes, memory};
  }
}

void BufferCache::keep(Block block) {
  std::unique_lock lock(mutex_);
  block.returned = ++returns_;
  idle_bytes_ += idle_.emplace_back(std::move(block)).bytes;
  lock.unlock();
  shrink_to(most_idle_bytes_);
}

bool BufferCache::shrink_to(std::size_t bytes) {
  // Freed after the lock.
  std::list<Block> surplus;
  const std::lock_guard lock(mutex_);
  while (idle_bytes_ > bytes) {
    idle_bytes_ -= idle_.front().bytes;
    surplus.splice(surplus.end(), idle_, idle_.begin());
  }
  return !surplus.empty();
}

#if !CAMLANE_HAS_CUDA
void keep_freed_buffers(Device& /*device*/) {}
bool drop_freed_buffers(Device& /*device*/) { return false; }
#endif

}  // namespace camlane::pipeline
