#pragma once

#include "kernels/thread_pool.hpp"

struct CUstream_st;

namespace camlane::kernels {

using CudaStream = CUstream_st*;

inline constexpr bool kHasCuda = CAMLANE_HAS_CUDA != 0;

/// Where a kernel runs. On CUDA the call returns once the work is queued; on the CPU, once it is done.
struct Executor {
  bool is_cuda = false;
  CudaStream stream = nullptr;
  ThreadPool* pool = nullptr;

  static Executor cuda(CudaStream stream) { return {true, stream, nullptr}; }
  static Executor cpu(ThreadPool* pool = nullptr) { return {false, nullptr, pool}; }

  template <class Body>
  void for_bands(int count, const Body& body) const {
    if (pool == nullptr) return body(0, count);
    pool->for_bands(count, body);
  }
};

}  // namespace camlane::kernels

/// Hands the call to its CUDA twin where the executor asks for it. A build without CUDA links no twin.
#define CAMLANE_RETURN_IF_CUDA(executor, call) \
  if constexpr (camlane::kernels::kHasCuda) {  \
    if ((executor).is_cuda) return call;       \
  }
