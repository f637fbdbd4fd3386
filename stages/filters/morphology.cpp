#include "kernels/morphology/morphology.hpp"

#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

template <kernels::Morphology kKind>
class Morph final : public Stage {
 public:
  explicit Morph(const StageSetup& setup) : size_(setup.params.integer("size")) {}

  void enqueue(const Work& work) override {
    kernels::morphology(work.input(), work.output, kKind, size_, work.on);
  }

 private:
  int size_;
};

ParamTable morph_params() {
  return {param::integer("size", 3, 1, kernels::kMaxMorphologySize, "The side of the square.")};
}

}  // namespace

StageInfo erode_stage() {
  return {"erode", "Takes each channel's minimum over a square.", morph_params(),
          make_stage<Morph<kernels::Morphology::erode>>};
}

StageInfo dilate_stage() {
  return {"dilate", "Takes each channel's maximum over a square.", morph_params(),
          make_stage<Morph<kernels::Morphology::dilate>>};
}

}  // namespace camlane::stages
