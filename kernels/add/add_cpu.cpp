#include "kernels/add/add.hpp"
#include "kernels/pixel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/add/add_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace camlane::kernels {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Floats>
HWY_INLINE void add_vector(Floats f, const AddTerms& terms, int x, int y, std::int32_t* out) {
  const hn::RebindToSigned<Floats> ints;
  const auto mask = hn::Set(ints, 0xFF);
  auto red = hn::Set(f, 0.5F);
  auto green = red;
  auto blue = red;
  for (int i = 0; i < terms.count; ++i) {
    const auto pixels = hn::LoadU(ints, terms.planes[i].row<std::int32_t>(y) + x);
    const auto weight = hn::Set(f, terms.weights[i]);
    red = hn::MulAdd(weight, hn::ConvertTo(f, hn::And(pixels, mask)), red);
    green = hn::MulAdd(weight, hn::ConvertTo(f, hn::And(hn::ShiftRight<8>(pixels), mask)), green);
    blue = hn::MulAdd(weight, hn::ConvertTo(f, hn::And(hn::ShiftRight<16>(pixels), mask)), blue);
  }
  const auto byte = [&](auto sum)
                        HWY_ATTR { return hn::Min(hn::Max(hn::ConvertTo(ints, sum), hn::Zero(ints)), mask); };
  const auto opaque = hn::Set(ints, static_cast<std::int32_t>(kOpaque));
  hn::StoreU(
      hn::Or(hn::Or(byte(red), hn::ShiftLeft<8>(byte(green))), hn::Or(hn::ShiftLeft<16>(byte(blue)), opaque)),
      ints, out + x);
}

void add_rows(const AddTerms& terms, const ImageView& out, int begin, int end) {
  const hn::ScalableTag<float> floats;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const int width = out.width();
  for (int y = begin; y < end; ++y) {
    auto* to = out.plane().row<std::int32_t>(y);
    int x = 0;
    for (; x + lanes <= width; x += lanes) add_vector(floats, terms, x, y, to);
    for (; x < width; ++x) add_vector(HWY_CAPPED(float, 1)(), terms, x, y, to);
  }
}

}  // namespace HWY_NAMESPACE
}  // namespace camlane::kernels
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace camlane::kernels {

HWY_EXPORT(add_rows);

void add(const AddTerms& terms, const ImageView& out, const Executor& on) {
  CAMLANE_RETURN_IF_CUDA(on, cuda::add(terms, out, on.stream))
  on.for_bands(out.height(), [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(add_rows)(terms, out, begin, end);
  });
}

}  // namespace camlane::kernels
#endif
