// The filter in double precision, a whole picture at a time. It takes only its constants from the kernel.

#include "kernels/denoise/denoise_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "kernels/check/reference.hpp"
#include "kernels/denoise/tuning.hpp"

namespace camlane::kernels {
namespace {

using namespace denoising;  // NOLINT(google-build-using-namespace)

/// Its edge repeats outside it.
template <class T>
struct Grid {
  Grid() = default;
  Grid(Size of, int side, const std::function<T(int x, int y)>& value)
      : size{(of.width + side - 1) / side, (of.height + side - 1) / side} {
    for (int i = 0; i < size.width * size.height; ++i) items.push_back(value(i % size.width, i / size.width));
  }

  const T& operator()(int x, int y) const {
    return items[std::clamp(y, 0, size.height - 1) * size.width + std::clamp(x, 0, size.width - 1)];
  }
  [[nodiscard]] bool has(int x, int y) const { return x >= 0 && y >= 0 && x < size.width && y < size.height; }

  Size size;
  std::vector<T> items;
};

/// Red, green, blue, and the variance as a share of the noise's.
using Pixels = Grid<Values>;
using Levels = std::function<double(int x, int y)>;
using Offset = std::pair<int, int>;

struct Motion {
  double x = 0;
  double y = 0;
  double lift = 0;
};

double squared(double value) { return value * value; }
double total(const Values& pixel) { return pixel[0] + pixel[1] + pixel[2]; }
double energy(const Values& pixel) { return squared(pixel[0]) + squared(pixel[1]) + squared(pixel[2]); }
Values less(Values a, const Values& b) {
  add_scaled(a, b, -1);
  return a;
}

double median(std::array<double, 3> three) {
  std::sort(three.begin(), three.end());
  return three[1];
}

double mean_over(int left, int top, int side, const Levels& value) {
  double sum = 0;
  for (int i = 0; i < side * side; ++i) sum += value(left + i % side, top + i / side);
  return sum / (side * side);
}

/// A square of one picture, to be found in another.
struct Square {
  [[nodiscard]] double mismatch(Offset offset) const {
    const auto change = [&](int x, int y) { return now(x, y) - before(x + offset.first, y + offset.second); };
    const double mean = mean_over(left, top, side, change);
    return std::ceil(-1e-6 + side * side * mean_over(left, top, side, [&](int x, int y) {
                               return squared(change(x, y) - mean);
                             }));
  }

  [[nodiscard]] Offset best_near(Offset start, int reach) const {
    std::vector<std::tuple<double, int, int>> tried;
    for (int y = start.second - reach; y <= start.second + reach; ++y) {
      for (int x = start.first - reach; x <= start.first + reach; ++x)
        tried.emplace_back(mismatch({x, y}), y, x);
    }
    const auto [least, y, x] = *std::min_element(tried.begin(), tried.end());
    return {x, y};
  }

  [[nodiscard]] double cost(Offset offset) const {
    const auto seen = [&](int start, int shift, int length) {
      int inside = 0;
      const int end = std::min(start + side, length);
      for (int at = start; at < end; ++at) inside += at + shift >= 0 && at + shift < length ? 1 : 0;
      return std::max(1.0 * inside / (end - start), 1e-3);
    };
    return (mismatch(offset) + 1) / seen(left, offset.first, now.size.width) /
           seen(top, offset.second, now.size.height);
  }

  [[nodiscard]] Offset better_of(Offset likelier, Offset other) const {
    return kBias * cost(other) < cost(likelier) ? other : likelier;
  }

  const Grid<double>& now;
  const Grid<double>& before;
  int left;
  int top;
  int side;
};

/// The least-squares fraction and lift of a block, from sums of the three colours.
Motion fitted(const Pixels& now, const Pixels& history, int left, int top, Offset shift) {
  const auto before = [&](int x, int y) {
    return std::round(total(history(x + shift.first, y + shift.second)));
  };
  const Levels across = [&](int x, int y) { return before(x + 1, y) - before(x - 1, y); };
  const Levels down = [&](int x, int y) { return before(x, y + 1) - before(x, y - 1); };
  const Levels change = [&](int x, int y) { return total(now(x, y)) - before(x, y); };
  const auto mean = [&](const Levels& a) { return mean_over(left, top, kBlock, a); };
  const auto covariance = [&](const Levels& a, const Levels& b) {
    return mean([&](int x, int y) { return a(x, y) * b(x, y); }) - mean(a) * mean(b);
  };
  const double damping = 1 + kSlopeDamping * (covariance(across, across) + covariance(down, down));
  const double xx = covariance(across, across) + damping;
  const double yy = covariance(down, down) + damping;
  const double xy = covariance(across, down);
  const double x = (yy * covariance(across, change) - xy * covariance(down, change)) / (xx * yy - xy * xy);
  const double y = (covariance(down, change) - xy * x) / yy;
  const double explained = x * covariance(across, change) + y * covariance(down, change);
  const double chance = std::max(covariance(change, change) - explained, 0.1) / squared(kBlock);
  const auto fraction = [&](double part) {
    return explained > kFractionEvidence * chance ? std::clamp(kFractionScale * part, -0.5, 0.5) : 0;
  };
  const double lift = mean(change) - (fraction(x) * mean(across) + fraction(y) * mean(down)) / 2;
  return {shift.first + fraction(x), shift.second + fraction(y),
          lift / 3 * std::max(0.0, 1 - kLiftEvidence * chance / (lift * lift + 1e-6))};
}

Values interpolated(const Pixels& history, double x, double y) {
  const auto lanczos = [](double distance) {
    const double angle = std::numbers::pi * std::max(std::abs(distance), 1e-3);
    return std::sin(angle) * std::sin(angle / 3) / squared(angle);
  };
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  if (x == left && y == top) return history(left, top);
  Values sum = {};
  double weights = 0;
  for (int v = top - 2; v <= top + 3; ++v) {
    for (int u = left - 2; u <= left + 3; ++u) {
      const double weight = lanczos(u - x) * lanczos(v - y);
      add_scaled(sum, history(u, v), weight);
      weights += weight;
    }
  }
  return between({}, sum, 1 / weights);
}

double spatial_noise(const Pixels& now, int left, int top) {
  double sum = 0;
  int count = 0;
  for (int y = top; y < top + kBlock; y += 2) {
    for (int x = left; x < left + kBlock && now.has(x + 1, y + 1); x += 2, ++count)
      sum += energy(less(less(now(x, y), now(x + 1, y)), less(now(x, y + 1), now(x + 1, y + 1)))) / 12;
  }
  return sum / std::max(count, 1);
}

double binned(double variance) {
  if (variance < kLeastVariance) return kLeastVariance;
  return kLeastVariance *
         std::exp2((std::floor(kBinsInOctave * std::log2(variance / kLeastVariance)) + 0.5) / kBinsInOctave);
}

double low_quantile(std::vector<double> variances) {
  const std::size_t blocks = variances.size();
  std::erase_if(variances, [](double variance) { return variance < kLeastVariance; });
  if (10 * variances.size() < blocks) return kLeastVariance;
  std::sort(variances.begin(), variances.end());
  return binned(variances[variances.size() / kQuantileParts]) / kQuantileToMean;
}

double typical(std::vector<double> variances) {
  std::sort(variances.begin(), variances.end());
  return binned(variances[(variances.size() - 1) / 2]);
}

Pixels smoothed(const Pixels& from, int step, double noise) {
  return {from.size, 1, [&](int x, int y) {
            const Values& own = from(x, y);
            Values sum = own;
            double weights = 1;
            for (const int i : {0, 1, 2, 3, 5, 6, 7, 8}) {
              const Values& other = from(x + step * (i % 3 - 1), y + step * (i / 3 - 1));
              const double both = own[3] + other[3];
              const double distance =
                  energy(less(other, own)) + kBrightnessEmphasis * squared(total(other) - total(own)) / 3;
              const double likeness = std::max(0.0, 1 - distance / (kTolerance * both * noise));
              const double weight =
                  std::pow(kNeighborWeight, i % 2 == 1 ? 1 : 2) * squared(likeness) * 2 * own[3] / both;
              add_scaled(sum, {other[0], other[1], other[2], weight * other[3]}, weight);
              weights += weight;
            }
            return Values{sum[0] / weights, sum[1] / weights, sum[2] / weights, sum[3] / squared(weights)};
          }};
}

class Filter {
 public:
  explicit Filter(double sigma) : given_(sigma * sigma) {}

  void add(const Pixels& now) {
    const Size size = now.size;
    const Grid<double> thumbnail(size, kShrink, [&](int x, int y) {
      return std::round(
          mean_over(kShrink * x, kShrink * y, kShrink, [&](int u, int v) { return total(now(u, v)); }) / 3);
    });
    const Grid<double> spatial(size, kBlock,
                               [&](int x, int y) { return spatial_noise(now, kBlock * x, kBlock * y); });
    int step = 1;
    while (std::ceil(spatial.size.width / (1.0 * step)) * std::ceil(spatial.size.height / (1.0 * step)) >
           kMostSurveyedBlocks)
      ++step;
    const std::vector<double> surveyed =
        Grid<double>(spatial.size, step, [&](int x, int y) { return spatial(step * x, step * y); }).items;
    const double by_neighbors = low_quantile(surveyed);
    bool starts_afresh = history_.items.empty();
    motions_ = starts_afresh ? Grid<Motion>(size, kBlock, [](int, int) { return Motion(); })
                             : find_motions(now, thumbnail);
    thumbnail_ = thumbnail;
    if (!starts_afresh) {
      Pixels next = now;
      std::vector<double> temporal;
      std::vector<double> steady;
      for (int top = 0; top < size.height; top += kBlock) {
        for (int left = 0; left < size.width; left += kBlock) {
          const auto [fine, with_coarse] =
              update_block(now, left, top, spatial(left / kBlock, top / kBlock), next);
          if (left / kBlock % step != 0 || top / kBlock % step != 0) continue;
          temporal.push_back(fine);
          steady.push_back(with_coarse);
        }
      }
      history_ = next;
      const double by_history = low_quantile(temporal);
      starts_afresh = !is_fresh_ && by_history > kCutRatio * std::max(noise_, by_neighbors);
      const double measured = std::max(std::min(by_history, kMostTemporalToSpatial * by_neighbors),
                                       std::min(typical(steady), kMostTemporalToSpatial * typical(surveyed)));
      noise_ += kNoiseAdaptation * (measured - noise_);
    }
    is_fresh_ = starts_afresh;
    if (is_fresh_) history_ = now;
    if (is_fresh_) noise_ = by_neighbors;
    if (given_ > 0) noise_ = given_;
  }

  [[nodiscard]] Pixels result() const {
    return smoothed(smoothed(smoothed(history_, 1, noise_), 2, noise_), 4, noise_);
  }

 private:
  [[nodiscard]] double median_around(int column, int row, double Motion::*member) const {
    const auto in_row = [&](int y) {
      return median(
          {motions_(column - 2, y).*member, motions_(column, y).*member, motions_(column + 2, y).*member});
    };
    return median({in_row(row - 2), in_row(row), in_row(row + 2)});
  }

  [[nodiscard]] int recent(int column, int row, double Motion::*axis) const {
    return std::clamp(static_cast<int>(std::lrint(median_around(column, row, axis))), -kShrink * kCellReach,
                      kShrink * kCellReach);
  }

  [[nodiscard]] Grid<Motion> find_motions(const Pixels& now, const Grid<double>& thumbnail) const {
    const auto levels_of = [](const Pixels& pixels) {
      return Grid<double>(pixels.size, 1, [&](int x, int y) { return std::round(total(pixels(x, y)) / 3); });
    };
    const Grid<double> levels = levels_of(now);
    const Grid<double> earlier = levels_of(history_);
    constexpr int kSide = kCell / kShrink;
    const Grid<Offset> cells(now.size, kCell, [&](int x, int y) {
      return Square{thumbnail, thumbnail_, kSide * x, kSide * y, kSide}.best_near({0, 0}, kCellReach);
    });
    return {
        now.size, kBlock, [&](int column, int row) {
          const Square block = {levels, earlier, kBlock * column, kBlock * row, kBlock};
          const Offset last = {recent(column, row, &Motion::x), recent(column, row, &Motion::y)};
          const Offset& cell = cells(block.left / kCell, block.top / kCell);
          const Offset far = {kShrink * cell.first, kShrink * cell.second};
          Offset shift = block.best_near(last, kBlockReach);
          if (std::max(std::abs(far.first - last.first), std::abs(far.second - last.second)) >= kBlockReach)
            shift = block.better_of(shift, block.best_near(far, kBlockReach));
          return fitted(now, history_, block.left, block.top, block.better_of({0, 0}, shift));
        }};
  }

  /// Returns the noise that the block's change shows, without and with its coarse grain.
  std::pair<double, double> update_block(const Pixels& now, int left, int top, double spatial,
                                         Pixels& next) const {
    const Motion motion = motions_(left / kBlock, top / kBlock);
    const double lift = median(
        {0, motion.lift, kMostLiftToAround * median_around(left / kBlock, top / kBlock, &Motion::lift)});
    constexpr int kRim = kWindow / 2;
    const Pixels moved({kBlock + 2 * kRim, kBlock + 2 * kRim}, 1, [&](int x, int y) {
      return interpolated(history_, left - kRim + x + motion.x, top - kRim + y + motion.y);
    });
    const auto before = [&](int x, int y) { return moved(x - left + kRim, y - top + kRim); };
    const auto change = [&](int x, int y) { return less(less(now(x, y), before(x, y)), {lift, lift, lift}); };
    const double fraction =
        std::abs(motion.x - std::rint(motion.x)) + std::abs(motion.y - std::rint(motion.y));
    const double drift =
        kDrift + fraction * (kInterpolationDrift + kTextureDrift * std::max(spatial / noise_ - 1, 0.0));
    double changes = 0;
    double shades = 0;
    double weights = 0;
    for (int i = 0; i < kBlock * kBlock; ++i) {
      const int x = left + i % kBlock;
      const int y = top + i / kBlock;
      if (!now.has(x, y)) continue;
      const int u = x + static_cast<int>(std::lrint(motion.x));
      const int v = y + static_cast<int>(std::lrint(motion.y));
      const double variance = history_(u, v)[3] + (history_.has(u, v) ? 0 : kUnknown);
      const auto around = [&](const Levels& value) { return mean_over(x - kRim, y - kRim, kWindow, value); };
      const double texture = around([&](int a, int b) { return energy(change(a, b)); }) / 3 / noise_;
      double shade = 0;
      for (int c = 0; c < 3; ++c)
        shade += squared(around([&](int a, int b) { return change(a, b)[c]; })) / 3 / noise_;
      const double doubt =
          variance + drift +
          std::max({0.0, kTextureWeight * (texture - kTextureAllowance * (1 + variance)),
                    kShadeWeight * (shade - kShadeAllowance * (1 + variance) / squared(kWindow))});
      Values& result = next.items[y * now.size.width + x];
      for (int c = 0; c < 3; ++c)
        result[c] = std::clamp(result[c] - change(x, y)[c] / (1 + doubt), 0.0, 255.0);
      result[3] = doubt / (1 + doubt);
      if (!history_.has(u, v)) continue;
      double roughness = 0;
      for (const int corner : {0, 2, 6, 8})
        roughness += squared(total(before(x + corner % 3 - 1, y + corner / 3 - 1)) - total(before(x, y)));
      const double weight = 1 / squared(1 + kRoughnessWeight * roughness / (spatial + 1));
      changes += weight * energy(change(x, y)) / 3 / (1 + variance);
      shades += weight * squared(kWindow) * shade * noise_ / (1 + variance);
      weights += weight;
    }
    if (weights == 0) return {0, 0};
    return {changes / weights, fraction > 0 ? 0 : std::lerp(changes, shades, kCoarseShare) / weights};
  }

  double given_;
  double noise_ = 0;
  bool is_fresh_ = true;
  Pixels history_;
  Grid<double> thumbnail_;
  Grid<Motion> motions_;
};

}  // namespace

void denoise_by_definition(std::span<const ImageView> frames, const ImageView& out, double sigma) {
  Filter filter(sigma);
  for (const ImageView& frame : frames) {
    filter.add(Pixels(frame.format.size(), 1, [&](int x, int y) {
      const Values pixel = value_at(frame, x, y);
      return frame.is_gray() ? Values{pixel[0], pixel[0], pixel[0], 1}
                             : Values{pixel[0], pixel[1], pixel[2], 1};
    }));
  }
  const Pixels result = filter.result();
  paint(out, [&](int x, int y) {
    const Values& pixel = result(x, y);
    return Values{pixel[0], pixel[1], pixel[2], value_at(frames.back(), x, y)[3]};
  });
}

}  // namespace camlane::kernels
