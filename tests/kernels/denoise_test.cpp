#include "kernels/denoise/denoise.hpp"

#include "kernels/check/picture.hpp"
#include "media/pictures/opencv.hpp"
#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

using Clip = std::vector<cv::Mat>;

class Denoise : public OnBackends {
 protected:
  static constexpr int kFrames = 20;
  static constexpr int kSettled = 8;

  static Clip denoised(const Clip& clip, float sigma = 0, bool on_cuda = on_gpu()) {
    const kernels::Memory where = on_cuda ? kernels::Memory::device : kernels::Memory::host;
    const kernels::ImageFormat format = {kernels::PixelFormat::rgba, clip[0].cols, clip[0].rows};
    const kernels::Picture memory(
        {kernels::PixelFormat::gray, static_cast<int>(kernels::denoise_memory_bytes(format.size())), 1},
        where);
    const kernels::Picture in(format);
    const kernels::Picture out(format, where);
    Clip results;
    for (const cv::Mat& frame : clip) {
      cv::cvtColor(frame, media::as_mat(in.view()), cv::COLOR_RGB2RGBA);
      const kernels::Picture given = in.copy_to(where);
      kernels::denoise(given.view(), out.view(), {memory.view().plane().data, std::ssize(results), sigma},
                       on_cuda ? kernels::Executor::cuda(nullptr) : kernels::Executor::cpu());
      cv::cvtColor(media::as_mat(out.copy_to(kernels::Memory::host).view()), results.emplace_back(),
                   cv::COLOR_RGBA2RGB);
    }
    return results;
  }

  /// Detail at every scale, as in a photograph.
  static cv::Mat scenery(int seed) {
    cv::Mat sum(400, 800, CV_32FC3, cv::Scalar::all(128));
    for (const int scale : {3, 8, 20, 50}) {
      cv::Mat layer;
      cv::resize(noise(sum.size() / scale, seed + scale), layer, sum.size(), 0, 0, cv::INTER_CUBIC);
      cv::scaleAdd(cv::Mat_<cv::Vec3f>(layer) - cv::Scalar::all(128), 0.25, sum, sum);
    }
    return cv::Mat_<cv::Vec3b>(sum);
  }

  static Clip panned(const cv::Mat& scene, cv::Point2d speed) {
    Clip clip(kFrames);
    for (int i = 0; i < kFrames; ++i)
      cv::warpAffine(scene, clip[i], cv::Matx23d(1, 0, -20 - speed.x * i, 0, 1, -20 - speed.y * i),
                     {250, 138}, cv::INTER_LANCZOS4);
    return clip;
  }

  static Clip with_noise(const Clip& clip, double sigma) {
    cv::RNG random(1);
    Clip noisy;
    for (const cv::Mat& frame : clip) {
      cv::Mat grain(frame.size(), CV_32FC3);
      random.fill(grain, cv::RNG::NORMAL, 0, sigma);
      cv::add(frame, grain, noisy.emplace_back(), cv::noArray(), CV_8U);
    }
    return noisy;
  }

  static double psnr(const Clip& clip, const Clip& truth) {
    cv::Mat all;
    cv::Mat all_true;
    cv::vconcat(Clip(clip.begin() + kSettled, clip.end()), all);
    cv::vconcat(Clip(truth.begin() + kSettled, truth.end()), all_true);
    return cv::PSNR(all, all_true);
  }

  static double best_bilateral(const cv::Mat& noisy, const cv::Mat& truth, double sigma) {
    double best = 0;
    for (const double times : {3, 5, 10}) {
      for (const double space : {0.7, 1.2, 2.5}) {
        cv::Mat smooth;
        cv::bilateralFilter(noisy, smooth, 9, times * sigma, space);
        best = std::max(best, cv::PSNR(smooth, truth));
      }
    }
    return best;
  }
};
ON_BOTH_BACKENDS(Denoise);

TEST_P(Denoise, FollowsSlowFastAndFractionalMotion) {
  for (const auto& [speed, least_gain] :
       {std::pair{cv::Point2d(0, 0), 4.0}, {{3, 1}, 3.0}, {{2.37, 0.61}, 2.0}, {{22, 9}, 1.0}}) {
    const Clip truth = panned(scenery(1), speed);
    const Clip noisy = with_noise(truth, 10);
    EXPECT_GT(psnr(denoised(noisy), truth), best_bilateral(noisy[0], truth[0], 10) + least_gain) << speed;
  }
}

TEST_P(Denoise, FindsTheNoiseLevelBesideBlackBarsAndLeavesACleanPictureAlone) {
  const Clip truth = panned(scenery(2), {3, 1});
  for (const float sigma : {3.0F, 20.0F}) {
    Clip noisy = with_noise(truth, sigma);
    Clip barred = truth;
    for (Clip* clip : {&noisy, &barred}) {
      for (cv::Mat& frame : *clip)
        cv::copyMakeBorder(frame.clone(), frame, 48, 48, 0, 0, cv::BORDER_CONSTANT);
    }
    EXPECT_NEAR(psnr(denoised(noisy), barred), psnr(denoised(noisy, sigma), barred), 0.5) << sigma;
  }
  EXPECT_GT(psnr(denoised(truth), truth), 48);
}

TEST_P(Denoise, AFaintThingLeavesNoTrail) {
  Clip truth = panned(scenery(3), {0, 0});
  const auto place_at = [](int frame) { return cv::Rect(11 * frame, 50, 30, 30); };
  for (int i = 0; i < kFrames; ++i) truth[i](place_at(i)) += cv::Scalar::all(25);
  const Clip result = denoised(with_noise(truth, 10));
  for (int i = kSettled; i < kFrames; ++i) {
    const cv::Rect just_left(place_at(i - 1).x, 52, 9, 26);
    EXPECT_NEAR(cv::mean(result[i](just_left))[1], cv::mean(truth[i](just_left))[1], 3) << i;
  }
}

TEST_P(Denoise, StartsAfreshAtACut) {
  const Clip after = with_noise(panned(scenery(5), {0, 0}), 10);
  Clip whole = with_noise(panned(scenery(4), {0, 0}), 10);
  whole.push_back(after[1]);
  EXPECT_EQ(difference(denoised(whole).back(), denoised({after[1]})[0]), 0);
}

TEST_P(Denoise, AgreesWithTheCpuOnARealPicture) {
  NEEDS_DATA()
  const cv::Mat scene = picture_at(data_folder() / "rig/front.jpg")(cv::Rect(200, 200, 400, 300)).clone();
  for (const auto& [speed, least_gain] : {std::pair{cv::Point2d(3, 1), 4.0}, {{2.37, 0.61}, 0.0}}) {
    const Clip truth = panned(scene, speed);
    const Clip noisy = with_noise(truth, 10);
    const double own = psnr(denoised(noisy), truth);
    EXPECT_GT(own, best_bilateral(noisy[10], truth[10], 10) + least_gain) << speed;
    EXPECT_NEAR(own, psnr(denoised(noisy, 0, false), truth), 0.1) << speed;
  }
}

TEST_P(Denoise, AFlatPictureIsCleanRightToItsEdges) {
  const Clip truth(kFrames, cv::Mat(48, 64, CV_8UC3, cv::Scalar::all(115)));
  EXPECT_GT(psnr(denoised(with_noise(truth, 10)), truth), 46);
}

TEST_P(Denoise, FindsTheNoiseOfALargePictureFromSomeOfItsBlocks) {
  cv::Mat scene;
  cv::resize(scenery(6), scene, {808, 700});
  const Clip truth(kSettled + 1, scene);
  const Clip noisy = with_noise(truth, 10);
  const double told = psnr(denoised(noisy, 10), truth);
  EXPECT_GT(told, 37);
  EXPECT_NEAR(psnr(denoised(noisy), truth), told, 0.2);
}

}  // namespace
}  // namespace camlane::tests
