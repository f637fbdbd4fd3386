#include <algorithm>

#include "kernels/denoise/sequence.hpp"
#include "kernels/denoise/spatial_cpu.hpp"
#include "kernels/denoise/temporal_cpu.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/denoise_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
using namespace denoising;  // NOLINT(google-build-using-namespace)

/// The CPU's team: loops for the compiler to vectorise.
struct Loops {
  template <class Body>
  void each(int width, int height, const Body& body) const {
    for (int y = 0; y < height; ++y) {
#ifndef __clang__
#pragma GCC ivdep
#endif
#pragma GCC unroll 1
      for (int x = 0; x < width; ++x) body(x, y);
    }
  }

  template <class Body>
  void each_within(Size whole, Size part, const Body& body) const {
    each(std::min(whole.width, part.width), std::min(whole.height, part.height), body);
  }

  template <class Body>
  void each_counting(int width, int height, const Body& body) const {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) body(x, y);
    }
  }

  template <int kTerms, class Term>
  [[nodiscard]] std::array<int, kTerms> sum(int width, int height, const Term& term) const {
    std::array<int, kTerms> sums = {};
    for (int y = 0; y < height; ++y) {
#pragma GCC unroll 1
      for (int x = 0; x < width; ++x) {
        const std::array<int, kTerms> terms = term(x, y);
        for (int i = 0; i < kTerms; ++i) sums[i] += terms[i];
      }
    }
    return sums;
  }

  template <int kSide, int kReach>
  [[nodiscard]] std::uint32_t best_fit(const Search<kSide, kReach>& search) const {
    std::uint32_t lowest = UINT32_MAX;
    each_counting(search.kShiftsInRow, search.kShiftsInRow,
                  [&](int left, int top) { lowest = std::min(lowest, key_at(search, left, top)); });
    return lowest;
  }

  template <int kSide, int kReach>
  static std::uint32_t key_at(const Search<kSide, kReach>& search, int left, int top) {
    // Side by side, the rows make one long loop.
    std::array<std::uint8_t, std::size_t{kSide} * kSide> part;
    for (int y = 0; y < kSide; ++y) std::copy_n(&search.area[top + y][left], kSide, &part[y * kSide]);
    const auto* levels = reinterpret_cast<const std::uint8_t*>(&search.square);
    int sum = 0;
    int squares = 0;
    for (int i = 0; i < kSide * kSide; ++i) {
      const auto difference = static_cast<std::int16_t>(levels[i] - part[i]);
      sum += difference;
      squares += difference * difference;
    }
    return search.key_of(left, top, sum, squares);
  }

  static void count(int& bin) { ++bin; }
};

/// A pool's bands are of pixel rows. Each takes the tiles that start in it.
template <class Pass>
HWY_NOINLINE HWY_FLATTEN void pass_over_rows(const Frame frame, int begin, int end) {
  typename Pass::Memory memory;
  for (int row = blocks_for(begin, Pass::kHeight); row < blocks_for(end, Pass::kHeight); ++row) {
    for (int column = 0; column < blocks_for(frame.size.width, Pass::kWidth); ++column)
      Pass::run(Loops(), memory, frame, column, row);
  }
}

struct OnBands {
  template <class Pass>
  void run(const Frame& frame) const {
    on.for_bands(frame.size.height,
                 [&](int begin, int end) HWY_ATTR { pass_over_rows<Pass>(frame, begin, end); });
  }

  template <int kChannels>
  void update_history(const Frame& frame) const {
    run<UpdateHistory<kChannels>>(frame);
  }

  template <int kChannels, int kPass>
  void smooth(const Frame& frame) const {
    run<Smooth<kChannels, kPass>>(frame);
  }

  Executor on;
};

void denoise_frame(const Frame& frame, bool is_gray, const Executor& on) {
  run_passes(frame, is_gray, OnBands{on});
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(denoise_frame);

std::size_t denoise_memory_bytes(Size size) {
  const ImageView picture = {{PixelFormat::rgba, size.width, size.height}};
  return denoising::Frame(picture, picture, {}).bytes;
}

void denoise(const ImageView& in, const ImageView& out, const DenoiseJob& job, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::denoise(in, out, job, on.stream))
  HWY_DYNAMIC_DISPATCH(denoise_frame)(denoising::Frame(in, out, job), in.is_gray(), on);
}

}  // namespace camlane::kernels
#endif
