#pragma once

#include "kernels/executor.hpp"
#include "kernels/image.hpp"

namespace camlane::kernels {

/// RGBA pictures of one size, and their weights.
struct AddTerms {
  static constexpr int kMax = 64;
  int count = 0;
  std::array<Plane, kMax> planes = {};
  std::array<float, kMax> weights = {};

  void append(const ImageView& picture, float weight) {
    planes.at(count) = picture.plane();
    weights.at(count++) = weight;
  }
};

/// The saturated weighted sum of the colours. The result is opaque.
void add(const AddTerms& terms, const ImageView& out, const Executor& on);

namespace cuda {
void add(const AddTerms& terms, const ImageView& out, CudaStream stream);
}

}  // namespace camlane::kernels
