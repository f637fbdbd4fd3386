#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <random>

#include "kernels/bench/workloads.hpp"
#include "kernels/check/operations.hpp"
#include "kernels/check/self_check.hpp"
#include "kernels/draw/draw.hpp"
#include "kernels/remap/remap.hpp"
#include "kernels/simd.hpp"
#include "kernels/stats/stats.hpp"
#include "media/pictures/opencv.hpp"
#include "tests/support/workspace.hpp"
#include "tools/bench/peers/opencv_peer.hpp"
#include "tools/bench/peers/surround_workload.hpp"

#if CAMLANE_HAS_CUDA
#include "kernels/cuda_check.hpp"
#endif

namespace camlane::tests {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace)
using Kind = Operation::Settings::Kind;

class Kernels : public OnBackends {
 protected:
  Executor on() { return on_gpu() ? Executor::cuda(nullptr) : Executor::cpu(&pool_); }
  static Memory memory() { return on_gpu() ? Memory::device : Memory::host; }

  void expect_like_opencv(const Operation& operation, const std::vector<Picture>& inputs) {
    const tools::OpenCvPeer peer = tools::opencv_peer(operation, inputs);
    if (!peer.run || !peer.result) return;
    peer.run();
    const Picture result = result_of(operation, inputs, on());
    EXPECT_LE(max_difference(result.view(), peer.result().view()), operation.tolerance)
        << operation.name << " at " << to_string(operation.in.size()) << ", sigmas "
        << operation.settings.bilateral.sigma_color << " " << operation.settings.bilateral.sigma_space;
    EXPECT_TRUE(result.padding_is_intact()) << operation.name;
  }

  static std::vector<Picture> noise_for(const Operation& operation, unsigned seed) {
    std::vector<Picture> inputs = scene_for(operation);
    for (Picture& input : inputs) input.fill_with_noise(seed++);
    return inputs;
  }

 private:
  ThreadPool pool_{3};
};
ON_BOTH_BACKENDS(Kernels);

TEST_P(Kernels, MatchTheReferenceDownToOnePixel) {
  for (const Size size : {Size{1, 1}, {2, 1}, {1, 5}, {3, 3}, {17, 9}, {64, 32}, {131, 67}})
    EXPECT_THAT(self_check(size, on()), ::testing::IsEmpty());
}

TEST(Simd, EveryInstructionSetMatchesTheReference) {
  for_each_simd_target([] {
    EXPECT_THAT(self_check({71, 13}, Executor::cpu()), ::testing::IsEmpty()) << simd_name();
  });
}

TEST(Simd, ResizeMatchesTheReferenceBetweenAnyWidths) {
  for_each_simd_target([] {
    std::minstd_rand random(17);
    std::uniform_int_distribution widths(1, 150);
    for (int trial = 0; trial < 200; ++trial) {
      const ImageFormat in = {trial % 4 == 0 ? PixelFormat::gray : PixelFormat::rgba, widths(random), 3};
      const Size size = {widths(random), 2 + trial % 3};
      for (const ResizeFilter filter : {ResizeFilter::linear, ResizeFilter::nearest}) {
        const Operation operation = resize_operation(in, size, filter);
        std::vector<Picture> inputs = {Picture(in)};
        inputs[0].fill_with_noise(trial);
        const Picture result = result_of(operation, inputs, Executor::cpu());
        SCOPED_TRACE(operation.name + " of " + to_string(in.size()) + ", " + simd_name());
        EXPECT_LE(max_difference(result.view(), reference_result_of(operation, inputs).view()),
                  operation.tolerance);
        EXPECT_TRUE(result.padding_is_intact());
      }
    }
  });
}

TEST_P(Kernels, MatchOpenCvOnNoise) {
  for (const Size size : {Size{1, 1}, {5, 2}, {97, 61}, {258, 130}}) {
    for (const Operation& operation : operations_to_check(size))
      expect_like_opencv(operation, noise_for(operation, size.width));
  }
}

TEST_P(Kernels, MatchOpenCvOnARealPicture) {
  NEEDS_DATA()
  const cv::Mat photo = cv::imread(data_folder() / "rig/front.jpg")(cv::Rect(200, 150, 501, 333));
  for (const Operation& operation : operations_to_time({photo.cols, photo.rows})) {
    if (operation.settings.kind == Kind::rgba || operation.settings.kind == Kind::tensor) continue;
    const std::vector<Picture> inputs = scene_for(operation);
    cv::cvtColor(photo, media::as_mat(inputs[0].view()),
                 operation.in.pixel == PixelFormat::gray ? cv::COLOR_BGR2GRAY : cv::COLOR_BGR2RGBA);
    expect_like_opencv(operation, inputs);
  }
}

TEST_P(Kernels, BilateralTakesEveryDiameter) {
  for (int diameter = 1; diameter <= kMaxBilateralDiameter; ++diameter) {
    for (const PixelFormat pixel : {PixelFormat::rgba, PixelFormat::gray}) {
      const Operation operation = bilateral_operation({pixel, 37, 11}, {diameter, 40, diameter / 3.0});
      expect_like_opencv(operation,
                         diameter % 2 == 0 ? scene_for(operation) : noise_for(operation, diameter));
    }
  }
}

TEST_P(Kernels, BilateralHoldsForEverySigma) {
  std::mt19937 random(5);
  const auto sigma = [&] { return std::pow(10, std::uniform_real_distribution(-1.0, 4.0)(random)); };
  for (int round = 0; round < 300; ++round) {
    const PixelFormat pixel = round % 3 == 0 ? PixelFormat::gray : PixelFormat::rgba;
    const Operation operation = bilateral_operation({pixel, 70, 41}, {3 + round % 17, sigma(), sigma()});
    expect_like_opencv(operation, round % 2 == 0 ? scene_for(operation) : noise_for(operation, round));
  }
}

TEST_P(Kernels, SumsPassThirtyTwoBits) {
  const Operation operation = stats_operation({PixelFormat::rgba, 4200, 4200});
  const Picture white(operation.in);
  media::as_mat(white.view()).setTo(cv::Scalar(255, 254, 1, 0));
  const Stats stats = total(*result_of(operation, {white}, on()).view().plane().row<StatsParts>(0));
  EXPECT_EQ(stats,
            (Stats{{4200UL * 4200 * 255, 4200UL * 4200 * 254, 4200UL * 4200}, {255, 254, 1}, {255, 254, 1}}));
}

TEST_P(Kernels, RemapMatchesOpenCv) {
  for (const PixelFormat pixel : {PixelFormat::rgba, PixelFormat::gray}) {
    Picture in({pixel, 53, 31});
    in.fill_with_noise(1);
    if (pixel == PixelFormat::rgba) media::as_mat(in.view()) |= cv::Scalar(0, 0, 0, 255);
    cv::Mat_<cv::Vec2i> places(29, 47);
    cv::RNG(2).fill(places, cv::RNG::UNIFORM, -100, 56 * 32);
    const Picture map({PixelFormat::gray, 29 * 47 * sizeof(MapPoint), 1});
    for (int i = 0; i < 29 * 47; ++i)
      map.view().plane().row<MapPoint>(0)[i] = {8 * places(i)[0], 8 * places(i)[1]};
    cv::Mat floats;
    places.convertTo(floats, CV_32F, 1 / 32.0);
    const Picture expected({pixel, 47, 29});
    cv::remap(media::as_mat(in.view()), media::as_mat(expected.view()), floats, cv::noArray(),
              cv::INTER_LINEAR, cv::BORDER_CONSTANT, {0, 0, 0, 255});
    const std::array there = {in.copy_to(memory()), map.copy_to(memory()),
                              Picture(expected.view().format, memory())};
    remap(there[0].view(), there[2].view(), there[1].view().plane().row<MapPoint>(0), on());
    EXPECT_LE(max_difference(there[2].copy_to(Memory::host).view(), expected.view()), 1);
    EXPECT_TRUE(there[2].copy_to(Memory::host).padding_is_intact());
  }
}

TEST_P(Kernels, DrawingStaysInItsRegion) {
  const Picture canvas({PixelFormat::rgba, 45, 33}, memory());
  const Picture ink({PixelFormat::gray, 5, 3});
  media::as_mat(ink.view()).setTo(255);
  const Picture mask = ink.copy_to(memory());
  fill(canvas.view(), Fill::black, on());
  fill(canvas.view().region({3, 2, 20, 10}), Fill::hatch, on());
  stamp(mask.view(), canvas.view().region({39, 30, 5, 3}), on());
  const Picture result = canvas.copy_to(Memory::host);
  cv::Mat red;
  cv::extractChannel(media::as_mat(result.view()), red, 0);
  EXPECT_EQ(cv::countNonZero(red), 20 * 10 + 5 * 3);
  EXPECT_EQ(cv::boundingRect(red == 255), cv::Rect(39, 30, 5, 3));
  EXPECT_TRUE(result.padding_is_intact());
}

#if CAMLANE_HAS_CUDA
TEST(CudaErrors, ADriverTooOldForThePtxIsToldWithBothVersions) {
  EXPECT_THAT(describe_cuda_error(cudaErrorUnsupportedPtxVersion, 12020, 12090),
              ::testing::AllOf(HasSubstr("from CUDA 12.9"), HasSubstr("up to CUDA 12.2"),
                               HasSubstr("update the driver")));
}

TEST(CudaErrors, AGpuThatIsTooOldIsNotToldToBuildAgainInVain) {
  EXPECT_THAT(why_gpu_is_too_old(61, 12020), HasSubstr("need SM 70"));
  EXPECT_THAT(why_gpu_is_too_old(70, 13000), HasSubstr("with CUDA 12"));
  EXPECT_EQ(why_gpu_is_too_old(70, 12090), "");
  EXPECT_EQ(why_gpu_is_too_old(75, 13000), "");
}
#endif

TEST(SurroundKernel, TheGpuAgreesWithTheCpuAlsoWithACameraLost) {
  NEEDS_GPU()
  const tools::SurroundWorkload workload;
  std::vector<Picture> results;
  for (const Memory memory : {Memory::host, Memory::device}) {
    std::vector<Picture> pictures;
    for (const Picture& picture : workload.pictures()) pictures.push_back(picture.copy_to(memory));
    std::vector<ImageView> views = views_of(pictures);
    const Picture view(workload.format(), memory);
    const auto draw = workload.kernel(memory);
    const Executor on = memory == Memory::host ? Executor::cpu() : Executor::cuda(nullptr);
    draw(views, view.view(), on);
    views[2] = {};
    draw(views, view.view(), on);
    results.push_back(view.copy_to(Memory::host));
  }
  EXPECT_LE(max_difference(results[0].view(), results[1].view()), 1);
  EXPECT_TRUE(results[1].padding_is_intact());
}

}  // namespace
}  // namespace camlane::tests
