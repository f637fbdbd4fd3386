#include "pipeline/files/file_claims.hpp"
#include "stages/filters/filters.hpp"
#include "stages/filters/rig_copy.hpp"
#include "stages/filters/surround.hpp"
#include "stages/rig/ground_places.hpp"
#include "stages/rig/lens_file.hpp"
#include "stages/rig/path_guides.hpp"
#include "stages/rig/rig_file.hpp"

namespace camlane::stages {
namespace {

struct GuidesParams {
  fs::path rig;
  bool is_forward = false;
  double steering_deg = 0;
  std::optional<double> wheelbase_m;
  std::vector<double> marks_m = {0.5, 1, 2};
};

Drive drive_of(const GuidesParams& params, const Vehicle& vehicle) {
  constexpr double kUsualWheelbase = 0.6;
  Drive drive = {params.is_forward, params.wheelbase_m.value_or(kUsualWheelbase * vehicle.length),
                 params.marks_m};
  if (drive.wheelbase_m > vehicle.length)
    refuse("\"wheelbase_m\" is {:g}, and the rig's vehicle is only {:g} m long", drive.wheelbase_m,
           vehicle.length);
  std::vector<double>& marks = drive.marks_m;
  std::sort(marks.begin(), marks.end());
  marks.erase(std::unique(marks.begin(), marks.end()), marks.end());
  if (marks.size() > kMaxMarks)
    refuse("\"marks_m\" has {} distances, and the limit is {}", marks.size(), kMaxMarks);
  return drive;
}

/// The surround that made the picture, if one did. Refuses a stage that has moved the ground since.
const StageConfig* surround_before(const StageSetup& setup) {
  for (const StageConfig* stage : setup.upstream) {
    if (stage->params.has<SurroundParams>()) return stage;
    // Of a program's own stage nothing is known, and a change of size is caught later.
    if (stage->info.boxes == BoxHandling::moves || stage->params.has<LensParams>()) {
      refuse("it draws on a camera's own picture or on a surround view, so it must come before \"{}\"",
             stage->name);
    }
  }
  return nullptr;
}

class Guides final : public Stage {
 public:
  explicit Guides(const StageSetup& setup)
      : rig_(read_rig(setup.params.get<GuidesParams>().rig)),
        drive_(drive_of(setup.params.get<GuidesParams>(), rig_.vehicle)),
        steering_deg_(setup.params.get<GuidesParams>().steering_deg) {
    for (const fs::path& file : rig_.files) setup.files->add_input(file);
    if (const StageConfig* surround = surround_before(setup)) {
      const auto& params = surround->params.get<SurroundParams>();
      view_size_ = {params.width, params.height};
      view_ = view_of(surround->params, rig_.vehicle);
      return;
    }
    const RigCamera own = rig_.camera_named(configured_name(setup.feed, setup.params));
    rig_.cameras = {own};
    const char* direction = drive_.is_forward ? "front" : "back";
    if (contains(own.sides, drive_.is_forward ? "back" : "front"))
      log::warn("{}: camera \"{}\" looks the other way, and shows no guides for \"direction: {}\"",
                setup.name, own.name, direction);
  }

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    const Size size = inputs[0]->image.size();
    if (!view_) rig_.cameras[0].check_picture(size);
    if (view_ && size != view_size_)
      refuse("the surround view has been scaled to {} before it", kernels::to_string(size));
    return *inputs[0];
  }

  void prepare(InputFormats inputs, Device& device) override {
    const auto of_view = [&](const auto& view) { return ground_places(rig_, view); };
    const GroundPlaces places = view_ ? std::visit(of_view, *view_)
                                      : ground_places(rig_.vehicle, rig_.cameras[0], inputs[0]->image.size());
    places_ = device.copy_in(std::as_bytes(std::span(places)));
  }

  void retune(const Params& params) noexcept override {
    steering_deg_ = params.get<GuidesParams>().steering_deg;
  }

  void enqueue(const Work& work) override {
    kernels::draw_guides(work.input(), work.output, reinterpret_cast<const kernels::Place*>(places_.get()),
                         path_guides(rig_.vehicle, drive_, steering_deg_), work.on);
  }

 private:
  /// With only its own camera, unless it draws on a view.
  Rig rig_;
  Drive drive_;
  std::atomic<double> steering_deg_;
  std::optional<SurroundView> view_;
  Size view_size_;
  Buffer places_ = no_buffer();
};

}  // namespace

StageInfo guides_stage() {
  return {
      .type = "guides",
      .summary =
          "Draws the vehicle's path and distance marks on a rig camera's own picture, or on a surround view.",
      .params =
          {param::path("rig", &GuidesParams::rig, "The rig file.").required(),
           param::choice("direction", &GuidesParams::is_forward, {{"back", false}, {"front", true}},
                         "Which way the vehicle goes."),
           param::number("steering_deg", &GuidesParams::steering_deg, -80, 80,
                         "Of the front wheels; left is positive. A program may set it for every frame.")
               .tunable(),
           param::number(
               "wheelbase_m", &GuidesParams::wheelbase_m, 0.01, 1000,
               "Between the axles, which lie equally far from the centre. The default is 0.6 of the length."),
           param::numbers("marks_m", &GuidesParams::marks_m, 0.01, 100,
                          "Up to 8 distances along the path, from the bumper. The first is red, the second "
                          "yellow, and the rest green.")},
      .make = make_stage<Guides>,
      .accepts = kRgbaOnly,
      .is_pure = true,
      .boxes = BoxHandling::keeps,
      .depends_on_upstream = true};
}

}  // namespace camlane::stages
