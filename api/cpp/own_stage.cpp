#include "api/cpp/own_stage.hpp"

#include "api/cpp/images.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/config/catalog.hpp"

namespace camlane::library {
namespace {

using Kind = pipeline::ParamSpec::Kind;

/// The keys are known only at run time, so they are bound to the entries of a map.
template <class Value>
void add_params(pipeline::ParamTable& table, Kind kind, const StageSettings& defaults,
                std::map<std::string, Value> StageSettings::*map) {
  constexpr double kAnyNumber = 1e300;
  for (const auto& [name, value] : defaults.*map) {
    const auto store = [map, key = name](std::any& settings, const pipeline::ParamValue& given) {
      (std::any_cast<StageSettings&>(settings).*map)[key] = std::get<Value>(given);
    };
    table.push_back({.name = name,
                     .kind = kind,
                     .help = "",
                     .min = -kAnyNumber,
                     .max = kAnyNumber,
                     .default_value = value,
                     .defaults = defaults,
                     .store = store});
  }
}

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
  const StageSettings defaults = {"", type.numbers, type.texts};
  pipeline::ParamTable params;
  add_params(params, Kind::number, defaults, &StageSettings::numbers);
  add_params(params, Kind::text, defaults, &StageSettings::texts);
  for (const pipeline::ParamSpec& common : pipeline::common_stage_params()) {
    if (type.numbers.contains(common.name) || type.texts.contains(common.name))
      pipeline::refuse("every stage has \"{}\", so {} cannot declare it", common.name, type.name);
  }
  const auto make = [type](const pipeline::StageSetup& setup) {
    StageSettings settings;
    if (setup.params.has<StageSettings>()) settings = setup.params.get<StageSettings>();
    settings.camera = setup.feed;
    return std::make_unique<OwnStage>(type.make(settings));
  };
  return {.type = type.name,
          .summary = "The application's own stage.",
          .params = params,
          .make = make,
          .accepts = pipeline::kRgbaOnly};
}

}  // namespace camlane::library
