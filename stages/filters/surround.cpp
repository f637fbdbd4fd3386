#include "stages/filters/surround.hpp"

#include "pipeline/files/file_claims.hpp"
#include "stages/filters/filters.hpp"
#include "stages/filters/rig_copy.hpp"
#include "stages/rig/rig_file.hpp"

namespace camlane::stages {
namespace {

/// Empty unless `view` is a map.
struct ViewpointParams {
  std::vector<double> eye;
  std::vector<double> target;
  double fov_deg = 90;
};

cv::Vec3d place_from(const std::vector<double>& numbers, const char* key) {
  if (numbers.size() != 3)
    refuse("the view's \"{}\" has {} numbers, and takes [x, y, z]", key, numbers.size());
  return {numbers[0], numbers[1], numbers[2]};
}

/// With the cameras that the stage joins, in their order.
Rig rig_of(const StageSetup& setup) {
  const Rig whole = read_rig(setup.params.get<SurroundParams>().rig);
  for (const fs::path& file : whole.files) setup.files->add_input(file);
  if (setup.joined.size() > kernels::kMaxRigCameras)
    refuse("it has {} inputs, and the limit is {}", setup.joined.size(), kernels::kMaxRigCameras);
  Rig rig = {whole.vehicle, {}, {}};
  for (const JoinedInput& input : setup.joined)
    rig.cameras.push_back(whole.camera_named(configured_name(input.camera, setup.params)));
  return rig;
}

ViewMap map_of(const Rig& rig, const SurroundView& view) {
  const auto* top = std::get_if<GroundView>(&view);
  return top != nullptr ? make_ground_map(rig, *top) : make_bowl_map(rig, std::get<BowlView>(view));
}

ParamTable view_params() {
  const ParamTable viewpoint = {
      param::numbers("eye", &ViewpointParams::eye, -1e4, 1e4,
                     "[x, y, z] in the rig's metres: x forward, y to the left, z up.")
          .required(),
      param::numbers("target", &ViewpointParams::target, -1e4, 1e4,
                     "What is in the middle of the picture, likewise.")
          .required(),
      param::number("fov_deg", &ViewpointParams::fov_deg, 1, 170, "Across the picture's width.")};
  const ParamTable bowl = {
      param::number("floor_m", &Bowl::floor_m, 0, 1000, "How far beyond the vehicle it is flat."),
      param::number("height_m", &Bowl::height_m, 0.01, 1000,
                    "Of its wall, which also reaches this far outward.")};
  return {param::choice(
              "view", &SurroundParams::outward,
              {{"top", {0, 0}}, {"front", {1, 0}}, {"back", {-1, 0}}, {"left", {0, 1}}, {"right", {0, -1}}},
              "top is flat, with forward up. The others look over the vehicle at what lies on that side, in "
              "3D. A map places a camera of your own.")
              .or_map(viewpoint),
          param::map("bowl", bowl, "What a view in 3D is drawn on.")};
}

class Surround final : public Stage {
 public:
  explicit Surround(const StageSetup& setup)
      : params_(setup.params.get<SurroundParams>()),
        rig_(rig_of(setup)),
        view_(view_of(setup.params, rig_.vehicle)) {}

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    // Once there is a view, one camera must not end it.
    for (std::size_t i = 0; i < inputs.size() && !has_map_; ++i) {
      if (inputs[i]) rig_.cameras[i].check_picture(inputs[i]->image.size());
    }
    return {{PixelFormat::rgba, params_.width, params_.height}};
  }

  void prepare(InputFormats inputs, Device& device) override {
    const bool learnt_a_size = accept_pictures(inputs);
    if (has_map_ && !learnt_a_size) return;
    for (const RigCamera& camera : rig_.cameras) {
      if (!camera.fit.doubt.empty()) log::warn("surround: {}", camera.describe());
    }
    const ViewMap map = map_of(rig_, view_);
    const auto upload = [&](Buffer& buffer, const auto& items) {
      buffer = device.copy_in(std::as_bytes(std::span(items)));
      return reinterpret_cast<decltype(items.data())>(buffer.get());
    };
    map_ = {upload(first_, map.first), upload(second_, map.second), upload(blend_, map.blend),
            upload(patches_, map.patches), static_cast<int>(map.patches.size())};
    upload(gains_, std::array<kernels::RigGains, 2>());
    upload(survey_, std::array<kernels::OverlapSurvey, 1>());
    seen_ = 0;
    has_map_ = true;
  }

  void enqueue(const Work& work) override {
    kernels::SurroundJob job = {.map = map_};
    unsigned present = 0;
    for (std::size_t i = 0; i < work.inputs.size(); ++i) {
      // A still picture stays. The last frame of a video that has ended would pass for moving ground.
      sets_with_[i] += work.presence[i] == Presence::current ? 1 : 0;
      if (work.inputs[i].empty() || misfits_[i] || (work.presence[i] == Presence::ended && sets_with_[i] > 1))
        continue;
      job.cameras[i] = {work.inputs[i].plane(), work.inputs[i].format.size()};
      present |= 1U << i;
    }
    // A camera's first frame is measured before it is drawn, so that it never shows uneven.
    if (params_.balance && (present & ~seen_) != 0) draw(job, 1, {}, work.on);
    seen_ |= present;
    constexpr double kSettlingSeconds = 0.4;
    draw(job, static_cast<float>(1 - std::exp(-1 / (kSettlingSeconds * work.info.fps))), work.output,
         work.on);
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> lines;
    for (const RigCamera& camera : rig_.cameras) lines.push_back(camera.describe());
    return lines;
  }

 private:
  /// Returns whether any told a size that its lens file left out.
  bool accept_pictures(InputFormats inputs) {
    bool learnt_a_size = false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      try {
        if (inputs[i]) learnt_a_size |= rig_.cameras[i].accept_picture(inputs[i]->image.size());
        misfits_[i] = false;
      } catch (const Refusal& refusal) {
        if (!misfits_[i]) log::warn("surround: {}; going on without it", refusal.what());
        misfits_[i] = true;
      }
    }
    return learnt_a_size;
  }

  /// The gains stay with the kernels, in two sets that take turns; the stream orders their use.
  void draw(kernels::SurroundJob& job, float adaptation, const ImageView& out, const Executor& on) {
    auto* gains = reinterpret_cast<kernels::RigGains*>(gains_.get());
    job.gains = gains + turn_;
    if (params_.balance) {
      turn_ = 1 - turn_;
      job.next_gains = gains + turn_;
      job.adaptation = adaptation;
      job.survey = reinterpret_cast<kernels::OverlapSurvey*>(survey_.get());
    }
    kernels::surround(job, out, on);
  }

  SurroundParams params_;
  Rig rig_;
  SurroundView view_;
  Buffer first_ = no_buffer();
  Buffer second_ = no_buffer();
  Buffer blend_ = no_buffer();
  Buffer patches_ = no_buffer();
  Buffer gains_ = no_buffer();
  Buffer survey_ = no_buffer();
  kernels::SurroundMap map_;
  bool has_map_ = false;
  std::array<bool, kernels::kMaxRigCameras> misfits_ = {};
  std::array<std::int64_t, kernels::kMaxRigCameras> sets_with_ = {};
  int turn_ = 0;
  unsigned seen_ = 0;
};

}  // namespace

SurroundView view_of(const Params& params, const Vehicle& vehicle) {
  const auto& own = params.get<SurroundParams>();
  const auto& given = params.get<ViewpointParams>();
  const Size size = {own.width, own.height};
  if (given.eye.empty() && own.outward == cv::Point2d()) return GroundView{size, own.meters_per_pixel};
  const Viewpoint viewpoint =
      given.eye.empty()
          ? viewpoint_towards(own.outward, vehicle, size)
          : Viewpoint{place_from(given.eye, "eye"), place_from(given.target, "target"), given.fov_deg};
  return BowlView{{viewpoint, size}, params.get<Bowl>()};
}

StageInfo surround_stage() {
  return {
      .type = "surround",
      .summary =
          "Joins up to eight cameras into one view around the vehicle: from above, or in 3D from any place.",
      .params = concatenate(
          {{param::path("rig", &SurroundParams::rig, "The rig file: lenses, ground points and the vehicle.")
                .required(),
            param::number("width", &SurroundParams::width, 1, 8192, "Of the view."),
            param::number("height", &SurroundParams::height, 1, 8192, "Of the view."),
            param::number("meters_per_pixel", &SurroundParams::meters_per_pixel, 0.0001, 10,
                          "The top view's scale."),
            param::flag("balance", &SurroundParams::balance,
                        "Evens out brightness and colour between the cameras.")},
           view_params()}),
      .make = make_stage<Surround>,
      .accepts = kRgbaOnly,
      .joins = true,
      .has_fixed_inputs = [](const Params&) { return true; }};
}

}  // namespace camlane::stages
