#include "stages/filters/surround.hpp"

#include "pipeline/files/file_claims.hpp"
#include "stages/filters/filters.hpp"
#include "stages/rig/ground_map.hpp"
#include "stages/rig/rig_file.hpp"

namespace camlane::stages {
namespace {

class Surround final : public Stage {
 public:
  explicit Surround(const StageSetup& setup)
      : params_(setup.params.get<SurroundParams>()),
        view_{{params_.width, params_.height}, params_.meters_per_pixel} {
    const fs::path& path = params_.rig;
    const Rig whole = read_rig(path);
    std::vector<std::string> known;
    for (const RigCamera& camera : whole.cameras) known.push_back(camera.name);
    for (const fs::path& file : whole.files) setup.files->add_input(file);
    if (setup.joined.size() > kernels::kMaxRigCameras)
      refuse("it has {} inputs, and the limit is {}", setup.joined.size(), kernels::kMaxRigCameras);
    rig_.vehicle = whole.vehicle;
    for (const JoinedInput& input : setup.joined) {
      const auto is_its_name = [&](const std::string& name) {
        return name + params_.camera_suffix == input.camera;
      };
      const auto found = std::find_if(known.begin(), known.end(), is_its_name);
      if (found == known.end())
        refuse("the camera \"{}\" is missing from the rig {}, which has {}", input.camera, path.string(),
               join(known));
      rig_.cameras.push_back(whole.cameras[found - known.begin()]);
    }
  }

  [[nodiscard]] FrameFormat output_format(InputFormats inputs) const override {
    // Once there is a view, one camera must not end it.
    for (std::size_t i = 0; i < inputs.size() && !has_map_; ++i) {
      if (inputs[i]) rig_.cameras[i].check_picture(inputs[i]->image.size());
    }
    return {{PixelFormat::rgba, view_.size.width, view_.size.height}};
  }

  void prepare(InputFormats inputs, Device& device) override {
    const bool learnt_a_size = accept_pictures(inputs);
    if (has_map_ && !learnt_a_size) return;
    for (const RigCamera& camera : rig_.cameras) {
      if (!camera.fit.doubt.empty()) log::warn("surround: {}", camera.describe());
    }
    const GroundMap map = make_ground_map(rig_, view_);
    const auto upload = [&](Buffer& buffer, const auto& items) {
      buffer = device.copy_in(std::as_bytes(std::span(items)));
      return reinterpret_cast<decltype(items.data())>(buffer.get());
    };
    map_ = {upload(first_, map.first), upload(second_, map.second), upload(blend_, map.blend),
            upload(patches_, map.patches), static_cast<int>(map.patches.size())};
    upload(gains_, std::array<kernels::RigGains, 2>());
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
    }
    kernels::surround(job, out, on);
  }

  SurroundParams params_;
  GroundView view_;
  Rig rig_;
  Buffer first_ = no_buffer();
  Buffer second_ = no_buffer();
  Buffer blend_ = no_buffer();
  Buffer patches_ = no_buffer();
  Buffer gains_ = no_buffer();
  kernels::SurroundMap map_;
  bool has_map_ = false;
  std::array<bool, kernels::kMaxRigCameras> misfits_ = {};
  std::array<std::int64_t, kernels::kMaxRigCameras> sets_with_ = {};
  int turn_ = 0;
  unsigned seen_ = 0;
};

}  // namespace

StageInfo surround_stage() {
  return {.type = "surround",
          .summary = "Joins up to eight cameras into a bird's-eye view, centred on the vehicle, forward up.",
          .params = {param::path("rig", &SurroundParams::rig,
                                 "The rig file: lenses, ground points and the vehicle.")
                         .required(),
                     param::number("width", &SurroundParams::width, 1, 8192, "Of the view."),
                     param::number("height", &SurroundParams::height, 1, 8192, "Of the view."),
                     param::number("meters_per_pixel", &SurroundParams::meters_per_pixel, 0.0001, 10,
                                   "The view's scale."),
                     param::flag("balance", &SurroundParams::balance,
                                 "Evens out brightness and colour between the cameras.")},
          .make = make_stage<Surround>,
          .accepts = kRgbaOnly,
          .joins = true,
          .has_fixed_inputs = [](const Params&) { return true; }};
}

}  // namespace camlane::stages
