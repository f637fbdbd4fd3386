#pragma once

// Highway compiles each *_cpu.cpp once for every instruction set and picks one at run time. Those files
// write vector operations by hand where it pays, and elsewhere plain loops that the compiler vectorises.

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace camlane::kernels {

/// The instruction set that the CPU kernels use now.
std::string simd_name();

/// Calls `body` once under each instruction set that this CPU has. For tests: it is not thread-safe.
void for_each_simd_target(void (*body)());

/// Keeps a loop of table look-ups scalar. The compiler's vector form of it moves each lane out and back in.
inline int read_alone(const volatile int& index) { return index; }

/// A thread's working memory: it grows on first use and is kept. `kUse` tells a kernel's buffers apart.
template <class T, int kUse = 0>
T* scratch(std::size_t count) {
  // Room for a whole vector past the end.
  constexpr std::size_t kSlack = 256;
  // Vectors that straddle two cache lines are slower.
  constexpr std::size_t kCacheLine = 64;
  const std::size_t bytes = (count + kSlack) * sizeof(T);
  thread_local std::vector<std::byte> memory;
  if (memory.size() < bytes + kCacheLine) memory.resize(bytes + kCacheLine);
  void* start = memory.data();
  std::size_t room = memory.size();
  return static_cast<T*>(std::align(kCacheLine, bytes, start, room));
}

}  // namespace camlane::kernels
