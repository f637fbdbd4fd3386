#include "kernels/thread_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace camlane::tests {
namespace {

TEST(ThreadPool, EveryRowIsDoneOnceWhoeverElseIsCalling) {
  for (const int threads : {1, 2, 5, 23}) {
    kernels::ThreadPool pool(threads);
    const auto call_often = [&](unsigned seed) {
      std::minstd_rand random(seed);
      for (int round = 0; round < 150; ++round) {
        std::vector<int> visits(random() % 900);
        pool.for_bands(static_cast<int>(visits.size()), [&](int begin, int end) {
          for (int row = begin; row < end; ++row) ++visits[row];
        });
        ASSERT_EQ(std::count(visits.begin(), visits.end(), 1), visits.size()) << threads << " threads";
        // The workers are sometimes asleep, and sometimes waiting awake.
        if (random() % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(300));
      }
    };
    const std::jthread second(call_often, 2);
    const std::jthread third(call_often, 3);
    call_often(1);
  }
}

TEST(ThreadPool, WhatABandThrowsReachesTheCallerAfterAllAreDone) {
  kernels::ThreadPool pool(4);
  for (int bad_row = 0; bad_row < 256; ++bad_row) {
    std::atomic<int> rows = 0;
    const auto body = [&](int begin, int end) {
      rows += end - begin;
      if (begin <= bad_row && bad_row < end) throw std::bad_alloc();
    };
    EXPECT_THROW(pool.for_bands(256, body), std::bad_alloc);
    EXPECT_EQ(rows, 256);
  }
}

}  // namespace
}  // namespace camlane::tests
