#include "media/decode/decoder_choice.hpp"

#include "media/decode/gst_decoder.hpp"
#include "media/decode/libav_decoder.hpp"
#include "media/gst/library.hpp"
#include "media/gst/video_format.hpp"
#include "media/nvdec/nvdec_decoder.hpp"

namespace camlane::media {
namespace {

/// Leaves out what the parser can change, and what decoders list carelessly.
Owned<GstCaps> essentials_of(const GstCaps* caps) {
  Owned<GstCaps> essentials(gst_caps_copy_nth(caps, 0));
  gst_structure_remove_fields(gst_caps_get_structure(essentials.get(), 0), "stream-format", "alignment",
                              "parsed", nullptr);
  return essentials;
}

std::string best_software_decoder(const GstCaps* caps) {
  GList* factories =
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL);
  factories = g_list_sort(factories, gst_plugin_feature_rank_compare_func);
  std::string best;
  for (GList* item = factories; item != nullptr && best.empty(); item = item->next) {
    auto* factory = GST_ELEMENT_FACTORY(item->data);
    const std::string name = GST_OBJECT_NAME(factory);
    const bool hardware =
        gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_HARDWARE) == TRUE ||
        name.starts_with("nv") || name.starts_with("va");
    // The "alphadecodebin" wrappers are for streams with a second, alpha stream.
    if (!hardware && !name.ends_with("bin") && gst_element_factory_can_sink_any_caps(factory, caps) == TRUE)
      best = name;
  }
  gst_plugin_feature_list_free(factories);
  return best;
}

constexpr const char* kNvdecId = "NVDEC";

bool wants_hardware(const DecodeRequest& request) {
  return request.decoder == Preference::hardware ||
         (request.decoder == Preference::automatic && request.device);
}

/// A Jetson's decoder is reached only through GStreamer, and so is any from a build without CUDA.
bool calls_nvdec_directly(const DecodeRequest& request) {
  if (!this_platform().board.empty() || !has_nvdec()) return false;
  // The driver's library may be installed where no GPU is in sight.
  return request.device || !list_gpus().gpus.empty();
}

DecoderChoice gstreamer_choice(const Chain& chain, const Packet& first, const DecodeRequest& request) {
  const auto make = [chain, format = first.info.format, request](FrameListener listener,
                                                                 const StopDeadline& deadline) {
    return make_gst_decoder(chain, format, request, std::move(listener), deadline);
  };
  return {{chain.element, describe_gst_decoder(chain, request), chain.is_hardware}, chain.element, make};
}

std::optional<DecoderChoice> choose_hardware(const Packet& first, const DecodeRequest& request) {
  const VideoCodec codec = first.info.format->codec;
  if (codec == VideoCodec::other) return {};
  if (calls_nvdec_directly(request)) {
    if (request.failed->contains(kNvdecId)) return {};
    const auto make = [codec, request](FrameListener listener, const StopDeadline&) {
      return make_nvdec_decoder(codec, request, std::move(listener));
    };
    const bool stays_on_gpu = request.device && request.may_stay_on_gpu;
    return DecoderChoice{
        {"nv" + name_of(codec) + "dec", stays_on_gpu ? "NVDEC (GPU memory)" : "NVDEC", true}, kNvdecId, make};
  }
  const Owned<GstCaps> essentials = essentials_of(first.caps.get());
  for (const Chain& chain : hardware_decoders(this_platform(), codec, request.gpu())) {
    if (request.failed->contains(chain.element)) continue;
    const Owned<GstElementFactory> factory(gst_element_factory_find(chain.element.c_str()));
    if (factory && gst_element_factory_can_sink_any_caps(factory.get(), essentials.get()) == TRUE)
      return gstreamer_choice(chain, first, request);
    give_up_on(chain.element, "it does not take this size or profile", request);
  }
  return {};
}

}  // namespace

bool has_hardware_decoder(VideoCodec codec, int gpu) {
  return calls_nvdec_directly({}) || !hardware_decoders(this_platform(), codec, gpu).empty();
}

bool has_software_decoder(const GstCaps* caps) {
  return !best_software_decoder(essentials_of(caps).get()).empty();
}

void give_up_on(const std::string& id, const std::string& reason, const DecodeRequest& request) {
  if (request.decoder == Preference::hardware)
    refuse("decoder: hardware is set, but {} cannot decode this stream: {}", id, reason);
  if (request.failed->add(id)) {
    log::warn("camera \"{}\": {} cannot decode this stream ({}); falling back to software", request.camera,
              id, reason);
  }
}

DecoderChoice choose_decoder(const Packet& first, const DecodeRequest& request) {
  const std::shared_ptr<const AVCodecParameters>& parameters = first.info.format->parameters;
  const std::string type = parameters ? codec_name_of(*parameters) : media_type_of(first.caps.get());
  if (wants_hardware(request)) {
    if (std::optional<DecoderChoice> hardware = choose_hardware(first, request)) return std::move(*hardware);
  }
  if (request.decoder == Preference::hardware)
    refuse("decoder: hardware is set, but there is no hardware decoder for {} here (see `camlane doctor`)",
           type);
  // JPEG leaves its rounding to the decoder, and a camera's is GStreamer's.
  const bool suits_libav =
      parameters && !(request.is_recording && first.info.format->codec == VideoCodec::jpeg);
  if (const std::string name = suits_libav ? libav_decoder_name(*parameters) : ""; !name.empty()) {
    const auto make = [parameters, live = request.live](FrameListener listener, const StopDeadline&) {
      return make_libav_decoder(parameters, live, std::move(listener));
    };
    return {.name = {.name = "avdec_" + name, .chain = "libavcodec " + name}, .id = name, .make = make};
  }
  const std::string software = best_software_decoder(essentials_of(first.caps.get()).get());
  if (software.empty() && parameters) refuse("this FFmpeg has no decoder for the codec {}", type);
  if (software.empty())
    refuse("no decoder for the codec {} is installed; install {}", type, package_for(type));
  return gstreamer_choice({software, software}, first, request);
}

void load_decoders(const DecodeRequest& request) {
  if (wants_hardware(request) && calls_nvdec_directly(request)) return;
  const std::vector<Chain> hardware =
      wants_hardware(request) ? hardware_decoders(this_platform(), VideoCodec::h264, request.gpu())
                              : std::vector<Chain>();
  const std::string element = hardware.empty() ? "avdec_h264" : hardware[0].element;
  if (this_platform().has(element)) make_element(element);
}

}  // namespace camlane::media
