#include "api/cpp/own_stage.hpp"

#include "api/cpp/images.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/config/tables.hpp"

namespace camlane::library {
namespace {

class OwnStage final : public pipeline::Stage {
 public:
  explicit OwnStage(std::unique_ptr<camlane::Stage> stage) : stage_(std::move(stage)) {
    if (!stage_) pipeline::refuse("its `make` gave no stage");
  }

  pipeline::FrameFormat configure(pipeline::InputFormats inputs) override {
    const auto [width, height] = stage_->configure({inputs[0]->image.width, inputs[0]->image.height});
    if (std::min(width, height) < 1 || std::max(width, height) > kernels::kMaxImageSide)
      pipeline::refuse("its output cannot be {}x{}", width, height);
    return inputs[0]->with_size({width, height});
  }

  void enqueue(const pipeline::Work& work) override {
    stage_->process({image_of(work.input(), work.on.is_cuda), image_of(work.output, work.on.is_cuda),
                     work.info.number, work.on.stream});
  }

 private:
  std::unique_ptr<camlane::Stage> stage_;
};

}  // namespace

pipeline::StageInfo stage_info_of(const StageType& type) {
  if (type.name.empty() || type.name != pipeline::lower(type.name) || !type.make)
    pipeline::refuse("a stage type needs a name in lower case, and `make`");
  pipeline::ParamTable params;
  for (const auto& [name, fallback] : type.numbers)
    params.push_back(pipeline::param::number(name, fallback, -1e300, 1e300, ""));
  for (const auto& [name, fallback] : type.texts)
    params.emplace_back(pipeline::param::text(name, "")).fallback = fallback;
  for (const pipeline::ParamSpec& common : pipeline::table_of("stages")) {
    if (type.numbers.contains(common.name) || type.texts.contains(common.name))
      pipeline::refuse("every stage has \"{}\", so {} cannot declare it", common.name, type.name);
  }
  const auto make = [type](const pipeline::StageSetup& setup) {
    StageSettings settings = {setup.feed, type.numbers, type.texts};
    for (auto& [name, value] : settings.numbers) value = setup.params.number(name);
    for (auto& [name, value] : settings.texts) value = setup.params.text(name);
    return std::make_unique<OwnStage>(type.make(settings));
  };
  return {type.name, "The application's own stage.", params, make, pipeline::kRgbaOnly};
}

}  // namespace camlane::library
