#include "stages/gst/encoder.hpp"

#include "stages/gst/video_format.hpp"

namespace camlane::stages {
namespace {

int default_bitrate(Size size, double fps) {
  // Small pictures need more bits for each pixel.
  const double share_of_1080p30 = fps * size.width * size.height / (30.0 * 1920 * 1080);
  return std::clamp(static_cast<int>(8000 * std::pow(share_of_1080p30, 0.7)), 200, 100000);
}

std::unique_ptr<Feeder> start_encoder(const Chain& chain, const FrameFormat& format, double fps,
                                      std::function<void(Packet)> on_packet) {
  Owned<GstElement> sink = make_callback_sink([on_packet = std::move(on_packet)](Owned<GstSample> sample) {
    GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    const guint64 time = gst_segment_to_running_time(gst_sample_get_segment(sample.get()), GST_FORMAT_TIME,
                                                     GST_BUFFER_PTS(buffer));
    on_packet({own(gst_buffer_ref(buffer)), own(gst_caps_ref(gst_sample_get_caps(sample.get()))),
               static_cast<Nanos>(time)});
    return true;
  });
  // The converter passes frames through, unless software has had to stand in for hardware with another
  // format.
  return std::make_unique<Feeder>(
      caps_of(format, fps).get(),
      chain_of(make_element("videoconvert"), parse_chain(chain.text), std::move(sink)));
}

}  // namespace

std::string try_encoder(const Chain& chain, const FrameFormat& format) {
  try {
    const auto packets = std::make_shared<std::atomic<int>>(0);
    std::vector<std::uint8_t> gray(kernels::layout_bytes(format.image), 128);
    Patience brief;
    brief.run_out();
    const std::unique_ptr<Feeder> trial =
        start_encoder(chain, format, kDefaultFps, [packets](Packet) { ++*packets; });
    trial->push(kernels::lay_out(format.image, gray.data(), Memory::host), 0, kSecond / 30, brief);
    trial->finish(brief);
    return *packets > 0 ? "" : "it gave no output";
  } catch (const std::exception& error) {
    return error.what();
  }
}

EncoderChoice choose_encoder(const std::string& codec, const std::string& preference, int gpu) {
  static std::mutex mutex;
  static std::map<std::string, std::string> faults;
  const std::lock_guard lock(mutex);
  for (const Chain& chain : encoders(this_platform(), {.codec = codec, .bitrate_kbps = 2000, .gpu = gpu})) {
    if (preference != "auto" && chain.is_hardware != (preference == "hardware")) continue;
    const auto [fault, added] = faults.try_emplace(chain.element);
    if (added && chain.is_hardware) fault->second = try_encoder(chain, {{PixelFormat::nv12, 640, 480}});
    if (added && !fault->second.empty())
      log::info("{} is present but cannot encode: {}", chain.element, fault->second);
    if (!fault->second.empty()) continue;
    // Loading the plugins now keeps that out of the first frame's time.
    if (added) parse_chain(fmt::format("videoconvert ! {} ! {}parse", chain.text, codec));
    return {codec, chain.element, preference != "hardware", gpu};
  }
  if (preference == "hardware")
    refuse("encoder: hardware is set, but no hardware encoder for {} works here", codec);
  refuse("no {} encoder is installed; install {}", codec,
         package_for(codec == "h264" ? "x264enc" : "x265enc"));
}

Encoder::Encoder(const EncoderChoice& choice, const FrameFormat& format, double fps, int bitrate_kbps,
                 bool live, std::function<void(Packet)> on_packet)
    : period_(from_seconds(1 / fps)) {
  const EncoderSettings settings = {
      choice.codec, bitrate_kbps > 0 ? bitrate_kbps : default_bitrate(format.image.size(), fps),
      std::max(1, static_cast<int>(std::lround(live ? fps : 2 * fps))), live, choice.gpu};
  std::string fault = "no encoder is left";
  for (const Chain& chain : encoders(this_platform(), settings)) {
    if (chain.is_hardware ? chain.element != choice.element : !choice.may_use_software) continue;
    // A card limits the sizes that it encodes, and how many streams at once.
    if (chain.is_hardware && !(fault = try_encoder(chain, format)).empty()) {
      log::warn("{} cannot encode this {} stream: {}", chain.element, kernels::to_string(format.image.size()),
                fault);
      continue;
    }
    log::debug("encoding with {}", chain.text);
    feeder_ = start_encoder(chain, format, fps, std::move(on_packet));
    return;
  }
  fail("cannot encode: {}", fault);
}

void Encoder::push(const ImageView& picture, Nanos time, bool as_key_frame, const Patience& patience) {
  if (as_key_frame && last_time_) feeder_->request_key_frame();
  last_time_ = last_time_ ? std::max(time, *last_time_ + std::min(kMillisecond, period_ / 2)) : time;
  feeder_->push(picture, *last_time_, period_, patience);
}

}  // namespace camlane::stages
