#include "stages/built_ins.hpp"

#include "media/files/file_selection.hpp"
#include "media/uri.hpp"
#include "stages/filters/filters.hpp"
#include "stages/recording/recorder.hpp"
#include "stages/sources/decode_params.hpp"
#include "stages/sources/path_source.hpp"
#include "stages/sources/stream_source.hpp"

namespace camlane::stages {
namespace {

std::shared_ptr<NvmmImport> make_nvmm_import(const RunContext& context) {
  if (context.config.transfers != Transfers::nvmm) return nullptr;
  const std::string why_not = NvmmImport::why_unavailable(context.device);
  if (why_not.empty()) return std::make_shared<NvmmImport>(gpu_of(context.device));
  // A board's config can be checked at a desk, and a run checks its own first.
  if (!context.check_only) log::warn("transfers: nvmm has no effect here: {}", why_not);
  return nullptr;
}

ParamTable all_sink_params() {
  return concatenate({encoding_params(), segment_params(), every_params(), jpeg_params(), null_params()});
}

struct SinkType {
  std::unique_ptr<Sink> (*make)(const SinkSetup&);
  ParamTable params = {};
  /// What lies behind it cannot be run without writing to it.
  bool always_writes = false;
};

SinkType sink_type_of(const std::string& uri) {
  const std::string scheme = scheme_of(uri);
  const std::string word = lower(uri);
  const std::string extension = names_a_path(uri) ? word.substr(std::min(word.rfind('.'), word.size())) : "";
  if (contains({".mp4", ".mkv", ".ts"}, extension))
    return {make_video_sink, concatenate({encoding_params(), segment_params()})};
  if (extension == ".png") return {make_picture_sink, every_params()};
  if (contains({".jpg", ".jpeg"}, extension))
    return {make_picture_sink, concatenate({every_params(), jpeg_params()})};
  if (extension == ".rgba") return {make_raw_sink};
  if (extension == ".jsonl") return {make_jsonl_sink, every_params()};
  if (uri == kStandardOutput) return {make_y4m_sink};
  if (scheme == "rtsp") return {make_rtsp_sink, encoding_params()};
  if (scheme == "gst") return {.make = make_fragment_sink, .always_writes = true};
  if (word == "display") return {.make = make_display_sink, .always_writes = true};
  if (word == "null") return {make_null_sink, null_params()};
  refuse(
      "cannot tell what to write to \"{}\"; use a path that ends in .mp4, .mkv, .ts, .png, .jpg, .rgba or "
      ".jsonl, or - for Y4M on standard output, null, display, rtsp:// or gst:",
      uri);
}

/// A key that this kind of output ignores is more likely a mistake than a choice.
void warn_of_idle_keys(const OutputConfig& output, const SinkType& type) {
  for (const ParamSpec& spec : all_sink_params()) {
    if (contains(output.params.given(), spec.name) && find_param(type.params, spec.name) == nullptr)
      log::warn("{}: \"{}\" has no effect on this kind of output", output.where, spec.name);
  }
}

}  // namespace

bool is_real_camera(const CameraConfig& camera) {
  if (!names_a_path(camera.uri)) return scheme_of(camera.uri) != "test";
  return is_video_device(path_of_camera(camera));
}

Catalog built_in_catalog() {
  Catalog catalog = core_catalog(
      "A file, - for standard input, /dev/videoN, csi://N, rtsp://, http://, test://, gst:FRAGMENT or "
      "app://.",
      "A path (.mp4, .mkv, .ts, .png, .jpg, .rgba, .jsonl), - for Y4M on standard output, null, display, "
      "rtsp:// or gst:FRAGMENT.");
  catalog.cameras = concatenate({catalog.cameras, mode_params(), delivery_params(), pace_params(),
                                 video_file_params(), network_params(), stream_params()});
  catalog.outputs = concatenate({catalog.outputs, all_sink_params()});
  // Listed in one place, since a static library would drop stages that registered themselves.
  catalog.stages = {rgba_stage(),    bilateral_stage(), gray_stage(),     flip_stage(),   crop_stage(),
                    resize_stage(),  erode_stage(),     dilate_stage(),   add_stage(),    stats_stage(),
                    mosaic_stage(),  undistort_stage(), surround_stage(), rotate_stage(), adjust_stage(),
                    denoise_stage(), guides_stage(),    overlay_stage(),  mask_stage()};
  catalog.sections.push_back(decode_section());
  catalog.sections.push_back(record_section());
  return catalog;
}

std::unique_ptr<Source> BuiltInFactory::make_app_source(const CameraConfig& /*camera*/,
                                                        const RunContext& /*context*/) {
  refuse("app:// is for programs that push frames through the library");
}

std::unique_ptr<Source> BuiltInFactory::make_source_by_scheme(const SourceSetup& setup) {
  const std::string& uri = setup.camera.uri;
  if (names_a_path(uri)) {
    std::unique_ptr<Source> source = make_path_source(setup);
    if (source->is_live() || !setup.pace().live.value_or(false)) return source;
    return make_paced_source(std::move(source), setup);
  }
  const std::string scheme = scheme_of(uri);
  if (contains({"rtsp", "rtsps", "http", "https"}, scheme)) return make_network_source(setup);
  if (scheme == "test") return make_test_source(setup);
  if (scheme == "gst") return make_fragment_source(setup);
  if (scheme == "csi") return make_csi_source(setup);
  if (scheme == "app") return make_app_source(setup.camera, setup.context);
  point_to_fragment(uri);
  refuse("unknown kind of camera \"{}://\"{}", scheme,
         suggest(scheme, {"file", "rtsp", "http", "csi", "test", "gst"}));
}

std::unique_ptr<Source> BuiltInFactory::make_source(const CameraConfig& camera, const RunContext& context) {
  keep_secrets_of(camera.uri);
  if (context.config.sections.has<RecordParams>() && !recording_)
    recording_ = std::make_shared<Recording>(context);
  if (!decode_budget_) {
    decode_budget_ = make_decode_budget(context);
    nvmm_ = make_nvmm_import(context);
  }
  if (camera.uri == kStandardInput && context.is_change)
    refuse("adding or changing a camera that reads standard input needs a restart");
  if (camera.uri == kStandardInput && std::exchange(reads_standard_input_, true))
    refuse("only one camera can read standard input");
  const SourceSetup setup = {
      camera, context,
      recording_ ? std::make_shared<CameraRecorder>(recording_, camera.name, context.device) : nullptr,
      decode_budget_, nvmm_};
  std::unique_ptr<Source> source = make_source_by_scheme(setup);
  return setup.recorder ? CameraRecorder::wrap(std::move(source), setup.recorder) : std::move(source);
}

std::unique_ptr<Sink> BuiltInFactory::make_sink(const OutputConfig& output, const std::string& feed,
                                                bool live, const RunContext& context) {
  keep_secrets_of(output.uri);
  const SinkType type = sink_type_of(output.uri);
  const bool is_first_feed = shared_.checked.insert(output.where).second;
  if (is_first_feed) warn_of_idle_keys(output, type);
  if (type.always_writes && context.files->discards()) return make_discarding_sink();
  return type.make({output, feed, live, *context.files, shared_, context.device, context.is_change});
}

void BuiltInFactory::end_change(const Config& /*running*/, bool /*is_accepted*/) {
  const auto has_expired = [](const auto& entry) { return entry.second.expired(); };
  std::erase_if(shared_.servers, has_expired);
  std::erase_if(shared_.line_files, has_expired);
  shared_.drop_unused_retentions();
  shared_.checked.clear();
}

void BuiltInFactory::end_run() {
  if (recording_) recording_->finish();
}

fs::path BuiltInFactory::save_incident(std::optional<double> before_s, std::optional<double> after_s) {
  if (recording_) return recording_->save_incident(before_s, after_s);
  constexpr const char* kCause = "the run is not recorded; set record.dir";
  log::error("no incident is saved: {}", kCause);
  refuse("{}", kCause);
}

Converter BuiltInFactory::make_converter(StepKind kind, const FrameFormat& source) {
  return stages::make_converter(kind, source);
}

}  // namespace camlane::stages
