#include "kernels/denoise/denoise.hpp"

#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

struct DenoiseParams {
  std::optional<double> sigma;
};

class Denoise final : public Stage {
 public:
  explicit Denoise(const StageSetup& setup) : sigma_(setup.params.get<DenoiseParams>().sigma.value_or(0)) {}

  void prepare(InputFormats inputs, Device& device) override {
    memory_.reset();
    memory_ = device.allocate(kernels::denoise_memory_bytes(inputs[0]->image.size()), device.kernel_memory());
    last_time_.reset();
  }

  void retune(const Params& params) noexcept override {
    sigma_ = params.get<DenoiseParams>().sigma.value_or(0);
  }

  void enqueue(const Work& work) override {
    age_ = follows_on(work.info) ? age_ + 1 : 0;
    last_time_ = work.info.time;
    kernels::denoise(work.input(), work.output, {memory_.get(), age_, static_cast<float>(sigma_)}, work.on);
  }

 private:
  /// A few dropped frames are bridged, but not an outage or a seek.
  [[nodiscard]] bool follows_on(const FrameInfo& info) const {
    const Nanos longest_gap = std::max(kSecond / 2, from_seconds(3 / info.fps));
    return last_time_ && info.time >= *last_time_ && info.time - *last_time_ <= longest_gap;
  }

  std::atomic<double> sigma_;
  Buffer memory_ = no_buffer();
  std::optional<Nanos> last_time_;
  std::int64_t age_ = 0;
};

}  // namespace

StageInfo denoise_stage() {
  return {
      .type = "denoise",
      .summary =
          "Removes noise by averaging over time, along the picture's motion. It starts afresh after an "
          "outage or a cut.",
      .params = {param::number(
                     "sigma", &DenoiseParams::sigma, 0.1, 100,
                     "The noise's standard deviation, in levels. Left out, it is estimated for each frame.")
                     .tunable()},
      .make = make_stage<Denoise>,
      .boxes = BoxHandling::keeps};
}

}  // namespace camlane::stages
