#include "stages/detect/detect.hpp"

#include "stages/detect/tensor_pool.hpp"
#include "stages/filters/sizing.hpp"

namespace camlane::stages {
namespace {

using kernels::ChannelOrder;
using kernels::ElementType;

constexpr std::size_t kMostBoxes = 4096;
constexpr std::size_t kLongestLabel = 256;

struct DetectParams {
  int width = 0;
  int height = 0;
  Fit fit = Fit::letterbox;
  ChannelOrder order = ChannelOrder::rgb;
  double scale = 1.0 / 255;
  std::vector<double> mean = {0};
  std::vector<double> deviation = {1};
  ElementType dtype = ElementType::float32;
};

std::array<float, 3> per_channel(const std::vector<double>& values, const char* key) {
  if (values.size() != 1 && values.size() != 3)
    refuse("\"{}\" takes one number or three, and has {}", key, values.size());
  std::array<float, 3> channels = {};
  for (std::size_t i = 0; i < channels.size(); ++i)
    channels[i] = static_cast<float>(values[i % values.size()]);
  return channels;
}

kernels::TensorFormat tensor_format_of(const DetectParams& params) {
  return {.size = {params.width, params.height},
          .order = params.order,
          .element = params.dtype,
          .scale = static_cast<float>(params.scale),
          .mean = per_channel(params.mean, "mean"),
          .deviation = per_channel(params.deviation, "std")};
}

/// A box that makes no sense is an error and not left out, since a mask may rely on it.
void check_boxes(const std::vector<pipeline::Box>& boxes) {
  if (boxes.size() > kMostBoxes) fail("{} boxes, and the limit is {}", boxes.size(), kMostBoxes);
  for (const pipeline::Box& box : boxes) {
    if (!std::isfinite(box.x + box.y + box.width + box.height + box.score) || box.width < 0 ||
        box.height < 0) {
      fail(
          "a box with x {}, y {}, width {}, height {} and score {}; the numbers must be finite, and no side "
          "negative",
          box.x, box.y, box.width, box.height, box.score);
    }
    if (box.label.size() > kLongestLabel)
      fail("a label of {} bytes, and the limit is {}", box.label.size(), kLongestLabel);
  }
}

/// Why a box cannot be in the tensor's pixels, or null.
const char* sign_of_other_units(const pipeline::Box& box, Size tensor) {
  if (box.width == 0 || box.height == 0) return nullptr;
  if (box.x >= tensor.width || box.y >= tensor.height) return "lies outside the tensor";
  if (std::max({box.x, box.y, box.width, box.height}) <= 1) return "has no number over 1";
  return nullptr;
}

class Detect final : public BatchStage {
 public:
  Detect(std::string name, const DetectParams& params, Model model)
      : name_(std::move(name)),
        fit_(params.fit),
        format_(tensor_format_of(params)),
        model_(std::move(model)) {}

  [[nodiscard]] std::string tensor_text() const override {
    return fmt::format("3x{}x{} {}", format_.size.height, format_.size.width,
                       format_.element == ElementType::float16 ? "float16" : "float32");
  }

  [[nodiscard]] std::size_t tensor_bytes() const override { return format_.bytes(); }

  void prepare(int largest_batch, Device& device, std::shared_ptr<Stream> stream) override {
    gpu_ = device.info().gpu;
    stream_ = stream->executor().stream;
    pool_.emplace(largest_batch * format_.bytes(), device, std::move(stream));
  }

  void enqueue(std::span<const Frame> frames, const Executor& on) override {
    sources_.clear();
    for (const Frame& frame : frames)
      sources_.push_back({frame.view, place_for(fit_, frame.format, format_.size)});
    tensor_ = pool_->acquire();
    kernels::to_tensor(sources_, format_, tensor_->buffer.get(), on);
  }

  std::vector<std::vector<pipeline::Box>> detect(std::span<const Frame> frames,
                                                 const std::vector<std::string>& feeds) override {
    ModelInput input = {
        .tensor = tensor_->buffer.get(), .format = format_, .gpu = gpu_, .stream = stream_, .cameras = feeds};
    for (const Frame& frame : frames) input.numbers.push_back(frame.info.number);
    input.lease = std::move(tensor_);
    const std::vector<std::vector<pipeline::Box>> found = model_(std::move(input));
    if (found.size() != frames.size()) {
      fail("the detector must give one list of boxes for each frame of its batch, and gave {} for {}",
           found.size(), frames.size());
    }
    std::vector<std::vector<pipeline::Box>> in_frames(frames.size());
    for (std::size_t i = 0; i < frames.size(); ++i) {
      try {
        check_boxes(found[i]);
      } catch (const std::exception& error) {
        fail("for frame {} of \"{}\" the detector gave {}", frames[i].info.number, feeds[i], error.what());
      }
      warn_of_other_units(found[i]);
      place_boxes(found[i], format_.size, {sources_[i].place, whole(frames[i].format.image.size())},
                  in_frames[i]);
    }
    return in_frames;
  }

 private:
  void warn_of_other_units(const std::vector<pipeline::Box>& boxes) {
    for (const pipeline::Box& box : boxes) {
      const char* sign = sign_of_other_units(box, format_.size);
      if (sign == nullptr || std::exchange(has_warned_, true)) continue;
      log::warn(
          "stage \"{}\": the box with x {:g}, y {:g}, width {:g} and height {:g} {}; give boxes in the "
          "pixels of the {} tensor",
          name_, box.x, box.y, box.width, box.height, sign, kernels::to_string(format_.size));
    }
  }

  std::string name_;
  bool has_warned_ = false;
  Fit fit_;
  kernels::TensorFormat format_;
  Model model_;
  std::optional<int> gpu_;
  kernels::CudaStream stream_ = nullptr;
  std::optional<TensorPool> pool_;
  // Of the batch at hand.
  std::vector<kernels::TensorSource> sources_;
  std::shared_ptr<const TensorPool::Tensor> tensor_;
};

ParamTable detect_params() {
  constexpr int kLongestSide = 8192;
  constexpr int kLargestBatch = 256;
  constexpr double kLargest = 1e6;
  return {
      param::text(
          "model", &BatchParams::model,
          "A detector of your program or of a plugin. Under `python3 -m camlane`, also module:function.")
          .required()
          .naming_code(),
      param::number("width", &DetectParams::width, 1, kLongestSide, "The tensor's width.").required(),
      param::number("height", &DetectParams::height, 1, kLongestSide, "The tensor's height.").required(),
      param::choice("fit", &DetectParams::fit, {{"letterbox", Fit::letterbox}, {"stretch", Fit::stretch}},
                    "letterbox keeps the shape, centred between black bars."),
      param::choice("order", &DetectParams::order, {{"rgb", ChannelOrder::rgb}, {"bgr", ChannelOrder::bgr}},
                    "Of the tensor's channels."),
      param::number("scale", &DetectParams::scale, -kLargest, kLargest,
                    "The tensor holds (level * scale - mean) / std. The default is 1/255."),
      param::numbers("mean", &DetectParams::mean, -kLargest, kLargest,
                     "One number, or three in the tensor's order."),
      param::numbers("std", &DetectParams::deviation, 1 / kLargest, kLargest, "Likewise."),
      param::choice("dtype", &DetectParams::dtype,
                    {{"float32", ElementType::float32}, {"float16", ElementType::float16}},
                    "Of the tensor's numbers."),
      param::number("every", &BatchParams::every, 1, kLargest,
                    "Detects in one frame of so many. The others get its boxes, marked as held."),
      param::number("batch", &BatchParams::batch, 1, kLargestBatch,
                    "The most frames in one tensor. The default is the number of cameras.")};
}

}  // namespace

StageInfo detect_stage(const FindModel& find_model) {
  using enum kernels::PixelFormat;
  const auto make = [find_model](const StageSetup& setup) {
    return std::make_unique<Detect>(setup.name, setup.params.get<DetectParams>(),
                                    find_model(setup.params.get<BatchParams>().model));
  };
  return {.type = "detect",
          .summary =
              "Makes a tensor of frames from all the cameras, and has your detector find boxes in it. The "
              "picture passes through, with its boxes.",
          .params = detect_params(),
          .make_batched = make,
          .accepts = {rgba, rgb, bgr, bgrx, gray, nv12, i420, yuy2, uyvy, i422, i444, p010}};
}

}  // namespace camlane::stages
