#include "media/cameras/camera_reader.hpp"
#include "media/cameras/gst_capture.hpp"
#include "media/checks/checks.hpp"
#include "media/decode/decoder_choice.hpp"
#include "media/encode/encoder_chains.hpp"
#include "media/encode/encoder_trial.hpp"
#include "media/gst/element_choice.hpp"
#include "media/gst/pipe.hpp"
#include "media/libav/libav.hpp"

namespace camlane::media {
namespace {

using Result = Finding::Result;

void find_elements(const FindingListener& found) {
  std::vector<std::string> missing;
  for (const char* element : {"appsrc", "appsink", "videoconvert", "videotestsrc", "parsebin", "h264parse",
                              "h265parse", "jpegparse", "mp4mux", "matroskamux", "mpegtsmux", "rtpjpegdepay",
                              "flvdemux", "tsdemux", "v4l2src"}) {
    if (!this_platform().has(element))
      missing.push_back(fmt::format("{} is missing: install {}", element, package_for(element)));
  }
  found({missing.empty() ? Result::works : Result::fails, "GStreamer",
         missing.empty() ? take_text(gst_version_string()) : join(missing, "; ")});
}

struct TrialCodec {
  VideoCodec codec;
  /// Makes the sample.
  std::string encoder;
  std::string options;
};

Finding try_decoder(const TrialCodec& trial, Preference kind, Device& device) {
  const bool hardware = kind == Preference::hardware;
  const std::string subject =
      fmt::format("{} decoder, {}", name_of(trial.codec), hardware ? "hardware" : "software");
  if (hardware && !has_hardware_decoder(trial.codec, device.info().gpu.value_or(0))) {
    if (this_platform().has("nvv4l2decoder")) return {Result::absent, subject, "none on this board"};
    return {Result::absent, subject,
            "none; it needs an NVIDIA driver with its video libraries (nvidia-l4t-gstreamer on a Jetson)"};
  }
  if (!this_platform().has(trial.encoder))
    return {Result::absent, subject,
            fmt::format("not tried: making a sample needs {}; install {}", trial.encoder,
                        package_for(trial.encoder))};
  const std::string sample = fmt::format(
      "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=320,height=240 ! {} {} ! matroskamux "
      "streamable=true ! identity name=tail",
      trial.encoder, trial.options);
  try {
    const auto add_source = [&](const Pipe& pipe) {
      return pipe.append(chain_of(parse_chain(sample, "tail", "src")));
    };
    const DecodeRequest decode = {.camera = "doctor", .device = gpu_of(device), .decoder = kind};
    const auto start = [&](std::shared_ptr<CameraStream> stream) {
      return std::make_unique<GstCapture>(std::move(stream), add_source, GstCapture::Options());
    };
    CameraReader reader({.decode = decode}, start, {8 * kSecond, 8 * kSecond});
    const Decoded* frame = reader.peek(Flag());
    if (frame == nullptr) fail("it gave no frame");
    return {Result::works, subject, reader.chain_to(*frame)};
  } catch (const std::exception& error) {
    return {hardware ? Result::absent : Result::fails, subject, error.what()};
  }
}

void try_encoders(Codec codec, const FindingListener& found) {
  bool any_works = false;
  for (const Chain& chain : encoders(this_platform(), {codec, 2000})) {
    const std::string fault = try_encoder(chain, kTrialFormat);
    any_works |= fault.empty();
    found({fault.empty() ? Result::works : Result::absent,
           fmt::format("{} encoder, {}", name_of(codec), chain.is_hardware ? "hardware" : "software"),
           fault.empty() ? chain.element
                         : fmt::format("{} cannot encode, so the next is used: {}", chain.element, fault)});
  }
  if (any_works) return;
  const std::string software = software_encoder_of(codec);
  const bool is_installed = Owned<GstElementFactory>(gst_element_factory_find(software.c_str())) != nullptr;
  found({Result::fails, name_of(codec) + " encoder",
         is_installed ? "none passes its trial; the notes above say why"
                      : "none works; install " + package_for(software)});
}

}  // namespace

void try_gstreamer(Device& device, const FindingListener& found) {
  find_elements(found);
  if (!this_platform().board.empty()) found({Result::works, "board", this_platform().board});
  for (const TrialCodec& trial :
       {TrialCodec{VideoCodec::h264, "x264enc", ""},
        TrialCodec{VideoCodec::h265, "x265enc", "option-string=log-level=error ! h265parse"},
        TrialCodec{VideoCodec::vp9, "vp9enc", "deadline=1"}, TrialCodec{VideoCodec::jpeg, "jpegenc", ""}}) {
    found(try_decoder(trial, Preference::software, device));
    if (device.is_cuda() || !this_platform().board.empty())
      found(try_decoder(trial, Preference::hardware, device));
  }
  for (const Codec codec : {Codec::h264, Codec::h265}) try_encoders(codec, found);
}

Json media_versions() {
  return {{"board", this_platform().board},
          {"gstreamer", take_text(gst_version_string())},
          {"ffmpeg", av_version_info()}};
}

}  // namespace camlane::media
