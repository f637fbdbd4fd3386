#include "kernels/bilateral/bilateral.hpp"

#include "stages/filters/filters.hpp"

namespace camlane::stages {
namespace {

class Bilateral final : public Stage {
 public:
  explicit Bilateral(const StageSetup& setup)
      : params_{setup.params.integer("diameter"), setup.params.number("sigma_color"),
                setup.params.number("sigma_space"), setup.params.text("window") == "square"} {}

  void enqueue(const Work& work) override { kernels::bilateral(work.input(), work.output, params_, work.on); }

 private:
  kernels::BilateralParams params_;
};

}  // namespace

StageInfo bilateral_stage() {
  return {"bilateral",
          "Smooths noise and keeps edges, as cv::bilateralFilter does.",
          {param::integer("diameter", 9, 1, kernels::kMaxBilateralDiameter,
                          "The window reaches diameter / 2 pixels each way, and at least 1."),
           param::number("sigma_color", 15, 1e-6, 1e9,
                         "How different two colours may be and still mix, in levels."),
           param::number("sigma_space", 15, 1e-6, 1e9, "How fast the weight falls with distance, in pixels."),
           param::choice("window", {"disc", "square"}, "OpenCV's window is the disc.")},
          make_stage<Bilateral>};
}

}  // namespace camlane::stages
