#include <map>

#include "kernels/bench/gpu_timing.hpp"
#include "kernels/bench/workloads.hpp"
#include "kernels/bilateral/unrolled.cuh"
#include "kernels/check/operations.hpp"

namespace camlane::kernels {
namespace {

using cuda::Fetch;

class Texture {
 public:
  explicit Texture(const ImageView& view) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {view.plane().data, cudaCreateChannelDesc<unsigned>(),
                            static_cast<std::size_t>(view.width()), static_cast<std::size_t>(view.height()),
                            static_cast<std::size_t>(view.plane().pitch)};
    const cudaTextureDesc sampling = {};
    check_cuda(cudaCreateTextureObject(&handle, &resource, &sampling, nullptr), "making a texture");
  }
  ~Texture() { cudaDestroyTextureObject(handle); }
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;

  cudaTextureObject_t handle = 0;
};

template <int kChannels, int kRadius>
class Comparison {
 public:
  explicit Comparison(std::vector<VariantTime>& results) : results_(results) {
    expected_ = result_of(operation_, scene_, Executor::cpu());
    const BilateralParams& params = operation_.settings.bilateral;
    time("in use", [&](const ImageView& in, const ImageView& out, CudaStream stream) {
      cuda::bilateral(in, out, params, stream);
    });
    time("looped, single precision", [&](const ImageView& in, const ImageView& out, CudaStream stream) {
      cuda::bilateral_looped(in, out, params, stream);
    });
  }

  template <Fetch kFetch, int kBlockX, int kBlockY, int kRows, bool kRolled = false>
  Comparison& with() {
    constexpr std::array kNames = {"shared", "shared unpacked", "global", "texture"};
    std::map<const void*, Texture> textures;
    for (int turn = 0; kFetch == Fetch::texture && turn < RotatingBuffers::kTurns; ++turn)
      textures.try_emplace(buffers_.inputs(turn)[0].plane().data, buffers_.inputs(turn)[0]);
    time(std::string(kNames[static_cast<int>(kFetch)]) + ", block " + to_string({kBlockX, kBlockY}) + ", " +
             std::to_string(kRows) + " rows a thread" + (kRolled ? ", rolled" : ""),
         [&](const ImageView& in, const ImageView& out, CudaStream stream) {
           cuda::UnrolledArguments arguments =
               cuda::unrolled_arguments(in, out, operation_.settings.bilateral);
           if (kFetch == Fetch::texture) arguments.texture = textures.at(in.plane().data).handle;
           cuda::launch_unrolled<
               cuda::UnrolledShape<kChannels, kRadius, false, kFetch, kBlockX, kBlockY, kRows, kRolled>>(
               arguments, stream);
         });
    return *this;
  }

 private:
  void time(const std::string& variant,
            const std::function<void(const ImageView&, const ImageView&, CudaStream)>& run) {
    const Picture checked(operation_.out, Memory::device);
    run(buffers_.inputs(0)[0], checked.view(), nullptr);
    if (max_difference(checked.copy_to(Memory::host).view(), expected_.view()) > 1) {
      throw std::runtime_error(operation_.name + " (" + variant + ") differs from the CPU's result");
    }
    const auto call = [&](int turn, CudaStream stream) {
      run(buffers_.inputs(turn)[0], buffers_.output(turn), stream);
    };
    results_.push_back({operation_.name, variant, time_on_gpu(call)});
  }

  std::vector<VariantTime>& results_;
  static constexpr Size kSize = kChannels == 4 ? kFullHd : kPortrait;
  Operation operation_ =
      bilateral_operation({kChannels == 4 ? PixelFormat::rgba : PixelFormat::gray, kSize.width, kSize.height},
                          {.diameter = 2 * kRadius + 1});
  std::vector<Picture> scene_ = scene_for(operation_);
  RotatingBuffers buffers_{scene_, operation_.out};
  Picture expected_{operation_.out};
};

}  // namespace

std::vector<VariantTime> time_bilateral_variants() {
  std::vector<VariantTime> results;
  Comparison<4, 1>(results)
      .with<Fetch::global, 128, 1, 4>()
      .with<Fetch::global, 32, 4, 4>()
      .with<Fetch::shared, 32, 4, 4>()
      .with<Fetch::texture, 32, 4, 4>();
  Comparison<4, 4>(results)
      .with<Fetch::unpacked, 32, 4, 4, true>()
      .with<Fetch::unpacked, 32, 2, 4, true>()
      .with<Fetch::unpacked, 32, 8, 4, true>()
      .with<Fetch::unpacked, 64, 2, 4, true>()
      .with<Fetch::unpacked, 16, 8, 4, true>()
      .with<Fetch::unpacked, 32, 4, 2, true>()
      .with<Fetch::unpacked, 32, 4, 4>()
      .with<Fetch::shared, 32, 4, 4, true>()
      .with<Fetch::global, 32, 4, 4, true>()
      .with<Fetch::texture, 32, 4, 4, true>();
  return results;
}

}  // namespace camlane::kernels
