#include "kernels/check/operations.hpp"
#include "media/pictures/opencv.hpp"
#include "tests/support/bayer.hpp"
#include "tests/support/workspace.hpp"

namespace camlane::tests {
namespace {

class Demosaic : public OnBackends {
 protected:
  cv::Mat bgr_of(const kernels::Picture& samples, bool tight) {
    const kernels::Executor on = on_gpu() ? kernels::Executor::cuda(nullptr) : kernels::Executor::cpu(&pool_);
    const kernels::Picture rgba =
        result_of(kernels::demosaic_operation(samples.view().format), {samples}, on, tight);
    EXPECT_TRUE(rgba.padding_is_intact());
    cv::Mat bgr;
    cv::cvtColor(media::as_mat(rgba.view()), bgr, cv::COLOR_RGBA2BGR);
    return bgr;
  }

 private:
  kernels::ThreadPool pool_{3};
};
ON_BOTH_BACKENDS(Demosaic);

TEST_P(Demosaic, IsOpenCvsBilinearAwayFromTheBorder) {
  for (const BayerCase& pattern : kBayerCases) {
    for (const cv::Size size : {cv::Size(3, 3), {4, 4}, {5, 4}, {6, 7}, {127, 33}, {129, 18}, {640, 481}}) {
      for (const bool tight : {false, true}) {
        kernels::Picture samples({pattern.pixel, size.width, size.height}, kernels::Memory::host, tight);
        samples.fill_with_noise(size.width);
        EXPECT_LE(distance_from_opencv(bgr_of(samples, tight), media::as_mat(samples.view()), pattern), 1)
            << pattern.name << " at " << size;
      }
    }
  }
}

TEST_P(Demosaic, KeepsAFlatColorUpToTheBorder) {
  for (const BayerCase& pattern : kBayerCases) {
    for (const cv::Size size : {cv::Size(2, 2), {3, 2}, {8, 5}, {37, 4}}) {
      const kernels::Picture samples({pattern.pixel, size.width, size.height});
      for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
          const char color = pattern.name[y % 2 * 2 + x % 2];
          samples.view().plane().row(y)[x] = color == 'r' ? 255 : color == 'g' ? 120 : 7;
        }
      }
      EXPECT_EQ(
          cv::norm(bgr_of(samples, false), cv::Mat(size, CV_8UC3, cv::Scalar(7, 120, 255)), cv::NORM_INF), 0)
          << pattern.name << " at " << size;
    }
  }
}

}  // namespace
}  // namespace camlane::tests
