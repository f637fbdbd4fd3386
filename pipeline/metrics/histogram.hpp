#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "pipeline/base/clock.hpp"

namespace camlane::pipeline {

/// In milliseconds.
struct Percentiles {
  double p50 = 0;
  double p99 = 0;
  double max = 0;
};

/// Times in fixed memory, good to 0.8%: 64 buckets for each power of two.
class Histogram {
 public:
  void add(Nanos time) {
    const auto value = static_cast<std::uint64_t>(std::clamp<Nanos>(time, 0, (Nanos{1} << kBits) - 1));
    const int shift = std::max(static_cast<int>(std::bit_width(value)) - 7, 0);
    ++buckets_[64 * shift + (value >> shift)];
    ++count_;
    max_ = std::max(max_, value);
  }

  [[nodiscard]] Percentiles percentiles() const {
    if (count_ == 0) return {};
    return {.p50 = quantile(0.5) / 1e6, .p99 = quantile(0.99) / 1e6, .max = static_cast<double>(max_) / 1e6};
  }

 private:
  static constexpr int kBits = 42;

  [[nodiscard]] double quantile(double share) const {
    auto rank = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(count_)));
    std::uint64_t bucket = 0;
    while ((rank -= buckets_[bucket]) > 0) ++bucket;
    const std::uint64_t shift = std::max<std::uint64_t>(bucket / 64, 1) - 1;
    const std::uint64_t middle = ((bucket - 64 * shift) << shift) + (std::uint64_t{1} << shift) / 2;
    return static_cast<double>(std::min(middle, max_));
  }

  std::array<std::int64_t, std::size_t{64} * (kBits - 5)> buckets_ = {};
  std::int64_t count_ = 0;
  std::uint64_t max_ = 0;
};

}  // namespace camlane::pipeline
