#include <algorithm>
#include <cstring>

#include "kernels/copy/copy.hpp"
#include "kernels/resize/axis.hpp"
#include "kernels/resize/resize.hpp"
#include "kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resize/resize_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using std::int16_t;
using std::uint8_t;
using Shorts = hn::ScalableTag<int16_t>;
using Words = hn::ScalableTag<std::uint32_t>;

/// Takes several columns out of a row at once, where they lie within one vector. It moves whole words, so it
/// takes none of a row of smaller pixels.
template <int kPixelBytes>
class ColumnShuffle {
 public:
  /// `columns` must never fall, and must outlive it. A thread has one shuffle at a time.
  ColumnShuffle(const int* columns, int width, int in_width) : columns_(columns) {
    if constexpr (kWords > 0) plan(width, in_width);
  }

  /// Calls `body(x, pick)` for the first columns, and returns how many those are. `pick(row)` gives a vector
  /// of the pixels from `x` on. Its last lanes may be wrong, and what follows must write over them.
  template <class Body>
  [[nodiscard]] int for_each(const Body& body) const {
    if constexpr (kWords > 0) {
      // The body's stores cannot change a copy, so its members stay in registers.
      const ColumnShuffle own = *this;
      for (int x = 0; x < own.end_; x += own.step_) {
        const auto order = hn::SetTableIndices(Words(), own.orders_ + kWords * x);
        const int offset = kPixelBytes * own.columns_[x];
        body(x, [&](const void* row) HWY_ATTR {
          const auto bytes = hn::LoadU(hn::ScalableTag<uint8_t>(), static_cast<const uint8_t*>(row) + offset);
          return hn::TableLookupLanes(hn::BitCast(Words(), bytes), order);
        });
      }
    }
    return end_;
  }

 private:
  static constexpr int kWords = HWY_TARGET == HWY_SCALAR ? 0 : kPixelBytes / 4;

  void plan(int width, int in_width) {
    const int pixels = static_cast<int>(hn::Lanes(Words())) / kWords;
    constexpr int kFewestThatPay = 3;
    int step = pixels;
    for (int x = 0; x + pixels <= width && step >= kFewestThatPay; ++x) {
      while (columns_[x + step - 1] - columns_[x] >= pixels) --step;
    }
    if (step < kFewestThatPay) return;
    int* orders = scratch<int, 1>(kWords * width);
    int x = 0;
    for (; x + pixels <= width && columns_[x] + pixels <= in_width; x += step) {
      for (int i = 0; i < kWords * step; ++i)
        orders[kWords * x + i] = kWords * (columns_[x + i / kWords] - columns_[x]) + i % kWords;
    }
    // The last vector's spare lanes need an order too.
    std::fill_n(orders + kWords * x, kWords * pixels, 0);
    orders_ = orders;
    step_ = step;
    end_ = x;
  }

  const int* columns_;
  /// For each word of the result, its lane in the vector that it comes from.
  const int* orders_ = nullptr;
  /// How many columns in a row always lie within one vector.
  int step_ = 0;
  int end_ = 0;
};

template <class Pixel>
void nearest_rows(const ImageView& in, const ImageView& out, int begin, int end) {
  const ResizeAxis across(in.width(), out.width());
  const ResizeAxis down(in.height(), out.height());
  const int width = out.width();
  auto* columns = scratch<int>(width);
  for (int x = 0; x < width; ++x) columns[x] = across.nearest(x);
  const ColumnShuffle<sizeof(Pixel)> shuffle(columns, width, in.width());
  for (int y = begin; y < end; ++y) {
    const Pixel* from = in.plane().row<Pixel>(down.nearest(y));
    Pixel* to = out.plane().row<Pixel>(y);
    const int done = shuffle.for_each([&](int x, const auto& pick) HWY_ATTR {
      hn::StoreU(pick(from), Words(), reinterpret_cast<std::uint32_t*>(to + x));
    });
#pragma GCC unroll 8
    for (int x = done; x < width; ++x) to[x] = from[read_alone(columns[x])];
  }
}

/// Between two numbers in 9.7 fixed point, by a weight of 32768.
int mixed(int from, int to, int weight) { return from + 2 * (((to - from) * weight) >> 16); }

hn::Vec<Shorts> mixed(hn::Vec<Shorts> from, hn::Vec<Shorts> to, hn::Vec<Shorts> weight) {
  const auto half = hn::MulHigh(hn::Sub(to, from), weight);
  return hn::Add(from, hn::Add(half, half));
}

/// Mixes two rows of bytes into fixed point. Given the plain loop alone, gcc multiplies in 32 bits.
void mix_rows(const uint8_t* upper, const uint8_t* lower, int16_t weight, int16_t* out, int count) {
  const Shorts shorts;
  const hn::Rebind<uint8_t, Shorts> bytes;
  const int lanes = static_cast<int>(hn::Lanes(shorts));
  int i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto from = hn::ShiftLeft<7>(hn::PromoteTo(shorts, hn::LoadU(bytes, upper + i)));
    const auto to = hn::ShiftLeft<7>(hn::PromoteTo(shorts, hn::LoadU(bytes, lower + i)));
    hn::StoreU(mixed(from, to, hn::Set(shorts, weight)), shorts, out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<int16_t>(mixed(upper[i] << 7, lower[i] << 7, weight));
}

/// The reverse: two rows in fixed point to one of bytes.
void mix_to_bytes(const int16_t* upper, const int16_t* lower, int16_t weight, uint8_t* out, int count) {
  // Half a level, and one step for what the products lost.
  constexpr int16_t kRounding = 65;
  const Shorts shorts;
  const hn::Rebind<uint8_t, Shorts> bytes;
  const int lanes = static_cast<int>(hn::Lanes(shorts));
  int i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto level =
        mixed(hn::LoadU(shorts, upper + i), hn::LoadU(shorts, lower + i), hn::Set(shorts, weight));
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<7>(hn::Add(level, hn::Set(shorts, kRounding)))), bytes,
               out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<uint8_t>((mixed(upper[i], lower[i], weight) + kRounding) >> 7);
}

template <int kChannels>
void pick_neighbours(const int16_t* row, const int* columns, int16_t* HWY_RESTRICT lefts,
                     int16_t* HWY_RESTRICT rights, std::ptrdiff_t width) {
#pragma GCC unroll 4
  for (std::ptrdiff_t x = 0; x < width; ++x) {
    const int16_t* pair = row + std::ptrdiff_t{kChannels} * read_alone(columns[x]);
    std::memcpy(lefts + kChannels * x, pair, kChannels * sizeof(int16_t));
    std::memcpy(rights + kChannels * x, pair + kChannels, kChannels * sizeof(int16_t));
  }
}

/// With a weight for each number. `out` may be `first`.
void mix_fixed(const int16_t* first, const int16_t* second, const int16_t* weights, int16_t* out, int count) {
  const Shorts shorts;
  for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(shorts))) {
    const auto load = [&](const int16_t* row) HWY_ATTR { return hn::LoadU(shorts, row + i); };
    hn::StoreU(mixed(load(first), load(second), load(weights)), shorts, out + i);
  }
}

template <int kChannels>
void linear_rows(const ImageView& in, const ImageView& out, int begin, int end) {
  const ResizeAxis across(in.width(), out.width());
  const ResizeAxis down(in.height(), out.height());
  const int width = out.width();
  const int count = kChannels * width;
  auto* columns = scratch<int>(width);
  auto* weights = scratch<int16_t, 0>(count);
  auto* wide = scratch<int16_t, 1>(kChannels * in.width());
  auto* rights = scratch<int16_t, 2>(count);
  const std::array<int16_t*, 2> lines = {scratch<int16_t, 3>(count), scratch<int16_t, 4>(count)};
  for (int x = 0; x < width; ++x) {
    const ResizeAxis::Pair pair = across.linear(x);
    columns[x] = pair.first;
    std::fill_n(weights + kChannels * x, kChannels, pair.first == pair.second ? 0 : pair.weight / 2);
  }
  const ColumnShuffle<kChannels * sizeof(int16_t)> shuffle(columns, width, in.width());
  const auto make_line = [&](ResizeAxis::Pair rows, int16_t* line) HWY_ATTR {
    mix_rows(in.plane().row(rows.first), in.plane().row(rows.second), static_cast<int16_t>(rows.weight / 2),
             wide, kChannels * in.width());
    const int done = shuffle.for_each([&](int x, const auto& pick) HWY_ATTR {
      const Shorts shorts;
      const auto left = hn::BitCast(shorts, pick(wide));
      const auto right = hn::BitCast(shorts, pick(wide + kChannels));
      hn::StoreU(mixed(left, right, hn::LoadU(shorts, weights + kChannels * x)), shorts,
                 line + kChannels * x);
    });
    int16_t* rest = line + kChannels * done;
    pick_neighbours<kChannels>(wide, columns + done, rest, rights, width - done);
    mix_fixed(rest, rights, weights + kChannels * done, rest, count - kChannels * done);
  };
  // Scaling across is the slow part, so a picture that grows has it done once for each of its own rows.
  const bool grows = out.height() > in.height();
  std::array<int, 2> held = {-1, -1};
  for (int y = begin; y < end; ++y) {
    const ResizeAxis::Pair rows = down.linear(y);
    if (!grows) make_line(rows, lines[0]);
    for (const int row : {rows.first, rows.second}) {
      if (grows && held[row % 2] != row) {
        held[row % 2] = row;
        make_line({row, row, 0}, lines[row % 2]);
      }
    }
    mix_to_bytes(lines[grows ? rows.first % 2 : 0], lines[grows ? rows.second % 2 : 0],
                 static_cast<int16_t>(rows.weight / 2), out.plane().row(y), count);
  }
}

/// Exactly half the size, where linear and area agree.
template <class Pixel>
void halve_rows(const ImageView& in, const ImageView& out, int begin, int end) {
  constexpr std::uint32_t kEven = 0x00FF00FFU;
  const std::ptrdiff_t width = out.width();
  for (int y = begin; y < end; ++y) {
    const Pixel* upper = in.plane().row<Pixel>(2 * y);
    const Pixel* lower = in.plane().row<Pixel>(2 * y + 1);
    Pixel* HWY_RESTRICT to = out.plane().row<Pixel>(y);
    for (std::ptrdiff_t x = 0; x < width; ++x) {
      const auto mean = [&](int shift) {
        const std::uint32_t sum = ((upper[2 * x] >> shift) & kEven) + ((upper[2 * x + 1] >> shift) & kEven) +
                                  ((lower[2 * x] >> shift) & kEven) + ((lower[2 * x + 1] >> shift) & kEven);
        return (((sum + 0x00020002U) >> 2) & kEven) << shift;
      };
      to[x] = static_cast<Pixel>(
          sizeof(Pixel) == 1 ? (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
                             : mean(0) | mean(8));
    }
  }
}

template <int kChannels>
void area_rows(const ImageView& in, const ImageView& out, int begin, int end) {
  const ResizeAxis across(in.width(), out.width());
  const ResizeAxis down(in.height(), out.height());
  const int width = out.width();
  const int in_count = kChannels * in.width();
  const float scale = 1 / (across.step() * down.step());
  auto* spans = scratch<ResizeAxis::Span>(width);
  for (int x = 0; x < width; ++x) spans[x] = across.area(x);
  float* HWY_RESTRICT column_sums = scratch<float, 0>(in_count);
  float* HWY_RESTRICT means = scratch<float, 1>(kChannels * width);
  const HWY_CAPPED(float, kChannels) pixel;
  const int lanes = static_cast<int>(hn::Lanes(pixel));
  for (int y = begin; y < end; ++y) {
    const ResizeAxis::Span rows = down.area(y);
    std::fill_n(column_sums, in_count, 0.0F);
    for (int row = rows.first; row <= rows.last; ++row) {
      const uint8_t* HWY_RESTRICT from = in.plane().row(row);
      const float share = rows.share(row) * scale;
      for (int i = 0; i < in_count; ++i) column_sums[i] += share * static_cast<float>(from[i]);
    }
    for (int x = 0; x < width; ++x) {
      const ResizeAxis::Span span = spans[x];
      for (int c = 0; c < kChannels; c += lanes) {
        auto sum = hn::Set(pixel, 0.5F);
        for (int column = span.first; column <= span.last; ++column) {
          sum = hn::MulAdd(hn::Set(pixel, span.share(column)),
                           hn::LoadU(pixel, column_sums + kChannels * column + c), sum);
        }
        hn::StoreU(sum, pixel, means + kChannels * x + c);
      }
    }
    uint8_t* HWY_RESTRICT to = out.plane().row(y);
    for (int i = 0; i < kChannels * width; ++i) to[i] = std::min(static_cast<int>(means[i]), 255);
  }
}

void resize_rows(const ImageView& in, const ImageView& out, ResizeFilter filter, int begin, int end) {
  const bool gray = in.is_gray();
  auto* rows = gray ? linear_rows<1> : linear_rows<4>;
  if (filter == ResizeFilter::nearest) {
    rows = gray ? nearest_rows<uint8_t> : nearest_rows<std::uint32_t>;
  } else if (in.format.size() == Size{2 * out.width(), 2 * out.height()}) {
    rows = gray ? halve_rows<uint8_t> : halve_rows<std::uint32_t>;
  } else if (filter == ResizeFilter::area) {
    rows = gray ? area_rows<1> : area_rows<4>;
  }
  rows(in, out, begin, end);
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(resize_rows);

void resize(const ImageView& in, const ImageView& out, ResizeFilter filter, const Executor& on) {
  if (in.format.size() == out.format.size()) return crop(in, out, 0, 0, on);
  const bool grows = out.width() > in.width() || out.height() > in.height();
  const bool halves = in.format.size() == Size{2 * out.width(), 2 * out.height()};
  if (filter == ResizeFilter::area && (grows || halves)) filter = ResizeFilter::linear;
  CAMLANE_RETURN_IF_CUDA(on, cuda::resize(in, out, filter, on.stream))
  on.for_bands(out.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(resize_rows)(in, out, filter, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
