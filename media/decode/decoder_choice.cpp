#include "media/decode/decoder_choice.hpp"

#include "media/gst/library.hpp"

namespace camlane::media {
namespace {

std::string media_type_of(const GstCaps* caps) {
  return gst_structure_get_name(gst_caps_get_structure(caps, 0));
}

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

}  // namespace

bool wants_hardware(const DecodeRequest& request) {
  return request.decoder == Preference::hardware || (request.decoder == Preference::automatic && request.gpu);
}

bool has_software_decoder(const GstCaps* caps) {
  return !best_software_decoder(essentials_of(caps).get()).empty();
}

DecoderChoice choose_decoder(const GstCaps* caps, const DecodeRequest& request) {
  const std::string type = media_type_of(caps);
  const Owned<GstCaps> essentials = essentials_of(caps);
  std::string refusal;
  std::vector<Chain> hardware;
  if (wants_hardware(request)) hardware = hardware_decoders(this_platform(), type, request.gpu.value_or(0));
  for (const Chain& chain : hardware) {
    const Owned<GstElementFactory> factory(gst_element_factory_find(chain.element.c_str()));
    if (request.avoid.contains(chain.element)) continue;
    if (factory && gst_element_factory_can_sink_any_caps(factory.get(), essentials.get()) == TRUE)
      return {chain, ""};
    refusal = fmt::format("{} does not take this stream's size or profile", chain.element);
  }
  if (request.decoder == Preference::hardware) {
    refuse("decoder: hardware is set, but {}",
           refusal.empty()
               ? fmt::format("there is no hardware decoder for {} here (see `camlane doctor`)", type)
               : refusal);
  }
  const std::string software = best_software_decoder(essentials.get());
  if (software.empty())
    refuse("no decoder for the codec {} is installed; install {}", type, package_for(type));
  return {{software, software}, refusal};
}

std::string parser_for(const GstCaps* caps) {
  const std::string type = media_type_of(caps);
  // Parameter sets at every key frame let a recording's segment start at any of them.
  if (type == "video/x-h264") return "h264parse config-interval=-1";
  if (type == "video/x-h265") return "h265parse config-interval=-1";
  const bool has_size = gst_structure_has_field(gst_caps_get_structure(caps, 0), "width") == TRUE;
  return type == "image/jpeg" && !has_size ? "jpegparse" : "";
}

void load_decoder_plugins(const DecodeRequest& request) {
  const std::vector<Chain> hardware =
      wants_hardware(request) ? hardware_decoders(this_platform(), "video/x-h264", request.gpu.value_or(0))
                              : std::vector<Chain>();
  const std::string element = hardware.empty() ? "avdec_h264" : hardware[0].element;
  if (this_platform().has(element)) make_element(element);
}

}  // namespace camlane::media
