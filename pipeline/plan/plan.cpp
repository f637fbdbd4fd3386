#include "pipeline/plan/plan.hpp"

#include <algorithm>
#include <numeric>

#include "pipeline/base/errors.hpp"

namespace camlane::pipeline {
namespace {

int even(int side) { return side + side % 2; }

class Planner {
 public:
  Planner(const PlanRequest& request, Factory& factory) : request_(request), factory_(factory) {
    plan_.values = request.inputs;
  }

  Plan make() {
    for (const PlanRequest::StageNode& node : request_.nodes) add_stage(node);
    // On-demand taps come last, so that they never own a step that others rely on.
    plan_.taps.resize(request_.taps.size());
    for (const bool on_demand : {false, true}) {
      on_demand_ = on_demand;
      for (std::size_t i = 0; i < request_.taps.size(); ++i) {
        if (request_.taps[i].tap.requirements.on_demand == on_demand)
          plan_.taps[i] = satisfy(request_.taps[i]);
      }
    }
    if (request_.mapped) write_results_to_host();
    count_buffers();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] FrameFormat format_of(int value) const { return *plan_.values[value].format; }

  int add_step(Plan::Step step, const std::optional<FrameFormat>& format, Memory memory) {
    step.output = static_cast<int>(plan_.values.size());
    plan_.values.push_back(
        {.format = format, .memory = memory, .step = static_cast<int>(plan_.steps.size())});
    plan_.steps.push_back(std::move(step));
    return plan_.steps.back().output;
  }

  /// Adds a step of the planner's own, unless there is one that does the same.
  int derive(int input, StepKind work, const FrameFormat& format, Memory memory) {
    for (const Plan::Step& step : plan_.steps) {
      const Plan::Value& made = plan_.values[step.output];
      if (step.work == work && step.inputs == std::vector{input} && made.format == format &&
          made.memory == memory)
        return step.output;
    }
    Plan::Step step = {.id = {on_demand_ ? StepKind::preview : work},
                       .work = work,
                       .type = std::string(name_of(work)),
                       .inputs = {input},
                       .boxes = work == StepKind::rescale ? BoxHandling::moves : BoxHandling::keeps};
    const bool is_transfer = work == StepKind::upload || work == StepKind::download || work == StepKind::copy;
    if (!is_transfer) {
      Converter converter = factory_.make_converter(work, format_of(input));
      step.type = converter.type;
      step.stage = std::move(converter.stage);
    }
    return add_step(std::move(step), format, memory);
  }

  int for_kernels(int value) {
    const Memory memory = plan_.values[value].memory;
    if (memory == request_.kernel_memory || (request_.mapped && memory == Memory::pinned)) return value;
    return derive(value, StepKind::upload, format_of(value), request_.kernel_memory);
  }

  int convert(int value, StepKind work, const FrameFormat& format) {
    return derive(for_kernels(value), work, format, request_.kernel_memory);
  }

  int as_one_of(int value, const std::vector<PixelFormat>& pixels) {
    const FrameFormat format = format_of(value);
    if (pixels.empty() || std::find(pixels.begin(), pixels.end(), format.image.pixel) != pixels.end())
      return value;
    if (format.image.pixel != PixelFormat::rgba)
      value = convert(value, StepKind::to_rgba, format.with_pixel(PixelFormat::rgba));
    if (pixels[0] == PixelFormat::rgba) return value;
    if (pixels[0] == PixelFormat::gray)
      return convert(value, StepKind::to_gray, format.with_pixel(pixels[0]));
    const int height = even(format.image.height);
    const ImageFormat yuv = {pixels[0], even(format.image.width), height, kernels::default_color(height)};
    return convert(value, StepKind::to_yuv, {yuv, {}, format.pixel_shape});
  }

  int value_at(int node) {
    if (node != kFeedInput) return node_values_[node];
    const FrameFormat stored = format_of(0);
    if (stored.orientation == kernels::Orientation()) return 0;
    const int turnable = as_one_of(0, kRgbaOrGray);
    FrameFormat upright = format_of(turnable).with_size(stored.upright_size());
    upright.pixel_shape = stored.orientation.applied_to(stored.pixel_shape);
    upright.orientation = {};
    return convert(turnable, StepKind::upright, upright);
  }

  /// Nothing takes its frames, so the feed is there for its timings.
  [[nodiscard]] bool is_only_measured() const {
    return std::all_of(request_.taps.begin(), request_.taps.end(),
                       [](const PlanRequest::SizedTap& sized) { return sized.tap.requirements.on_demand; });
  }

  void add_stage(const PlanRequest::StageNode& node) {
    const StageConfig& config = *node.config;
    std::vector<int> inputs(request_.inputs.size());
    std::iota(inputs.begin(), inputs.end(), 0);
    if (!config.info.joins) inputs = {for_kernels(as_one_of(value_at(node.input), config.info.accepts))};

    const std::vector<std::optional<FrameFormat>> formats = plan_.formats_of(inputs);
    const std::shared_ptr<Stage> stage =
        request_.stage_for ? request_.stage_for(static_cast<int>(node_values_.size()), formats) : node.stage;
    FrameFormat format;
    try {
      format = stage->output_format(formats);
    } catch (const Refusal& refusal) {
      refuse("{}: {}{}", config.where, config.info.joins ? "" : fmt::format("camera \"{}\": ", request_.feed),
             refusal.what());
    }
    // A stage that only reads still gets a value, of no bytes, for the sake of its events.
    const int output = add_step({.id = node.id,
                                 .work = config.info.does_the_work_of,
                                 .type = config.info.type,
                                 .stage = stage,
                                 .inputs = inputs,
                                 .always_runs = !config.info.is_pure || is_only_measured(),
                                 .boxes = config.info.boxes},
                                config.info.observes ? FrameFormat() : format, request_.kernel_memory);
    node_values_.push_back(config.info.observes ? inputs[0] : output);
  }

  int satisfy(const PlanRequest::SizedTap& sized) {
    const FrameRequirements& requirements = sized.tap.requirements;
    int value = value_at(sized.tap.node);
    if (!requirements.needs_pixels) return value;
    const Size own = format_of(value).image.size();
    Size size = sized.size.value_or(own);
    if (requirements.max_side > 0 && std::max(own.width, own.height) > requirements.max_side) {
      const kernels::Rect fitted = kernels::letterbox(own, {requirements.max_side, requirements.max_side});
      size = {fitted.width, fitted.height};
    }

    const bool is_yuv = !requirements.pixels.empty() && kernels::is_yuv(requirements.pixels[0]);
    // x265 and the MP4 muxer take nothing smaller.
    constexpr int kSmallestSide = 16;
    if (is_yuv) size = {std::max(size.width, kSmallestSide), std::max(size.height, kSmallestSide)};
    // An encoder's size was made even, and an odd picture is padded to that, not scaled.
    const bool only_padded = is_yuv && size == Size{even(own.width), even(own.height)};
    if (size != own && !only_padded) {
      value = as_one_of(value, kRgbaOrGray);
      value = convert(value, StepKind::rescale, format_of(value).with_size(size));
    }
    // A camera's own YUV goes through RGBA too, so that every encoder gets even sides and one colour rule.
    if (is_yuv) value = as_one_of(value, kRgbaOnly);
    value = as_one_of(value, requirements.pixels);
    if (!requirements.on_host) value = for_kernels(value);
    if (requirements.on_host && plan_.values[value].memory == Memory::device)
      return derive(value, StepKind::download, format_of(value), request_.host_memory);
    // A source's memory is never lent on: a decoder has few buffers, and would stall.
    const bool is_borrowed = plan_.values[value].is_input() && requirements.quota > 0;
    if (!is_borrowed) return value;
    return derive(value, StepKind::copy, format_of(value),
                  requirements.on_host ? request_.host_memory : request_.kernel_memory);
  }

  [[nodiscard]] bool is_tapped_for_every_frame(int value) const {
    for (std::size_t i = 0; i < plan_.taps.size(); ++i) {
      if (plan_.taps[i] == value && !request_.taps[i].tap.requirements.on_demand) return true;
    }
    return false;
  }

  /// Drops each download that is its input's only reader: the kernel before it writes to the host instead.
  void write_results_to_host() {
    for (auto download = plan_.steps.begin(); download != plan_.steps.end();) {
      const int input = download->inputs[0];
      const bool alone = plan_.readers_of(input) == 1 && !is_tapped_for_every_frame(input);
      if (download->id.kind != StepKind::download || plan_.values[input].is_input() || !alone) {
        ++download;
        continue;
      }
      plan_.values[input].memory = Memory::pinned;
      plan_.values[download->output] = {};
      std::replace(plan_.taps.begin(), plan_.taps.end(), download->output, input);
      download = plan_.steps.erase(download);
    }
    for (std::size_t step = 0; step < plan_.steps.size(); ++step)
      plan_.values[plan_.steps[step].output].step = static_cast<int>(step);
  }

  void count_buffers() {
    for (const Plan::Step& step : plan_.steps)
      plan_.values[step.output].buffers = step.is_on_demand() ? 1 : request_.in_flight;
    for (std::size_t i = 0; i < plan_.taps.size(); ++i) {
      Plan::Value& value = plan_.values[plan_.taps[i]];
      if (!value.is_input()) value.buffers += request_.taps[i].tap.requirements.quota;
    }
  }

  const PlanRequest& request_;
  Factory& factory_;
  Plan plan_;
  std::vector<int> node_values_;
  bool on_demand_ = false;
};

}  // namespace

std::vector<std::optional<FrameFormat>> Plan::formats_of(const std::vector<int>& inputs) const {
  std::vector<std::optional<FrameFormat>> formats;
  formats.reserve(inputs.size());
  for (const int input : inputs) formats.push_back(values[input].format);
  return formats;
}

int Plan::readers_of(int value) const {
  const auto reads_it = [&](const Step& step) { return !step.is_on_demand() && step.reads(value); };
  return static_cast<int>(std::count_if(steps.begin(), steps.end(), reads_it));
}

std::size_t Plan::bytes_in(Memory memory) const {
  std::size_t bytes = 0;
  for (const Value& value : values) {
    if (value.format && value.memory == memory)
      bytes += value.buffers * kernels::layout_bytes(value.format->image);
  }
  return bytes;
}

std::size_t Plan::bytes_moved_by(const Step& step) const {
  std::size_t bytes = step.stage ? kernels::payload_bytes(values[step.output].format->image) : 0;
  for (const int input : step.inputs)
    bytes += kernels::payload_bytes(values[input].format.value_or(FrameFormat()).image);
  return bytes;
}

Plan make_plan(const PlanRequest& request, Factory& factory) { return Planner(request, factory).make(); }

}  // namespace camlane::pipeline
