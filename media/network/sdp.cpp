#include "media/network/sdp.hpp"

#include <gst/sdp/sdp.h>

#include "media/bitstream/nal_units.hpp"
#include "media/gst/library.hpp"
#include "media/network/rtsp_messages.hpp"
#include "media/uri.hpp"

namespace camlane::media {
namespace {

std::string control_in(const gchar* attribute) {
  std::string control(trimmed(attribute != nullptr ? attribute : ""));
  std::erase(control, '\r');
  return control;
}

bool is_whole_url(const std::string& control) { return scheme_of(control).starts_with("rtsp"); }

std::vector<std::string> urls_for(const std::string& control, const std::string& base) {
  if (control.empty() || control == "*") return {base};
  if (is_whole_url(control)) return {control};
  // Not by RFC 3986: cameras expect the control after the whole base, its query included.
  const std::string stem = base.ends_with('/') ? base.substr(0, base.size() - 1) : base;
  if (!control.starts_with('/')) return {stem + "/" + control};
  const std::string origin = base.substr(0, base.find_first_of("/?", base.find("://") + 3));
  return {origin + control, stem + control};
}

/// What follows the payload type in its rtpmap or fmtp. Some cameras give these another number than the
/// track has.
std::string attribute_for(const GstSDPMedia& media, const char* name, int payload_type) {
  std::string first;
  for (guint i = 0; const gchar* value = gst_sdp_media_get_attribute_val_n(&media, name, i); ++i) {
    const std::string_view text = trimmed(value);
    const std::size_t space = std::min(text.find(' '), text.size());
    const std::string_view rest = trimmed(text.substr(space));
    if (parse_number(text.substr(0, space)) == payload_type) return std::string(rest);
    if (i == 0) first = rest;
  }
  return first;
}

std::string read_parameter_sets(const std::string& fmtp) {
  std::string stream;
  for (const char* name : {"sprop-parameter-sets", "sprop-vps", "sprop-sps", "sprop-pps"}) {
    for (std::string text : split(parameter_of(fmtp, name), ',')) {
      // GLib drops a last group that is not padded.
      text.append((4 - text.size() % 4) % 4, '=');
      gsize size = 0;
      const Owned<char> bytes(reinterpret_cast<char*>(g_base64_decode(text.c_str(), &size)));
      if (size > 0) stream.append(kStartCode).append(bytes.get(), size);
    }
  }
  return stream;
}

SdpTrack describe_track(const GstSDPMedia& media) {
  constexpr int kVideoClockRate = 90'000;
  constexpr int kFirstDynamicType = 96;
  SdpTrack track;
  const gchar* format = gst_sdp_media_formats_len(&media) > 0 ? gst_sdp_media_get_format(&media, 0) : "";
  track.payload_type =
      static_cast<int>(std::clamp(parse_number(format).value_or(kFirstDynamicType), 0.0, 127.0));
  const std::vector<std::string> map = split(attribute_for(media, "rtpmap", track.payload_type), '/');
  const std::string encoding = lower(trimmed(map[0]));
  const double rate = map.size() > 1 ? parse_number(trimmed(map[1])).value_or(0) : 0;
  track.clock_rate = rate >= 1 && rate <= 1e9 ? static_cast<int>(rate) : kVideoClockRate;

  const std::string fmtp = attribute_for(media, "fmtp", track.payload_type);
  const bool is_interleaved = parameter_of(fmtp, "packetization-mode") == "2" ||
                              parse_number(parameter_of(fmtp, "sprop-max-don-diff")).value_or(0) > 0;
  if (!is_interleaved && contains({"h264", "h265", "hevc"}, encoding)) {
    track.codec = encoding == "h264" ? VideoCodec::h264 : VideoCodec::h265;
    track.parameter_sets = read_parameter_sets(fmtp);
    return track;
  }
  track.caps.reset(gst_sdp_media_get_caps_from_media(&media, track.payload_type));
  if (!track.caps) fail("the camera does not say which codec its video has");
  gst_structure_set_name(gst_caps_get_structure(track.caps.get(), 0), "application/x-rtp");
  // JPEG's size is among these, where it is too large for its packets.
  if (gst_sdp_media_attributes_to_caps(&media, track.caps.get()) != GST_SDP_OK)
    fail("the camera's description of its video cannot be read");
  return track;
}

}  // namespace

SdpTrack find_video_track(std::string_view description, const std::string& base) {
  start_gstreamer();
  GstSDPMessage* made = nullptr;
  if (gst_sdp_message_new(&made) != GST_SDP_OK) fail("GStreamer cannot read a session description");
  const std::unique_ptr<GstSDPMessage, GstSDPResult (*)(GstSDPMessage*)> session(made, gst_sdp_message_free);
  if (description.empty() || gst_sdp_message_parse_buffer(reinterpret_cast<const guint8*>(description.data()),
                                                          description.size(), made) != GST_SDP_OK)
    fail("the camera gives no description of its stream");
  for (guint i = 0; i < gst_sdp_message_medias_len(made); ++i) {
    const GstSDPMedia& media = *gst_sdp_message_get_media(made, i);
    if (g_strcmp0(gst_sdp_media_get_media(&media), "video") != 0) continue;
    SdpTrack track = describe_track(media);
    const std::string control = control_in(gst_sdp_message_get_attribute_val(made, "control"));
    track.session_url = is_whole_url(control) ? control : base;
    track.urls = urls_for(control_in(gst_sdp_media_get_attribute_val(&media, "control")), track.session_url);
    // A server that says so would take 0 for a seek. Some cameras know nothing but 0.
    const gchar* range = gst_sdp_message_get_attribute_val(made, "range");
    track.range = range != nullptr && trimmed(range) == "npt=now-" ? "npt=now-" : "npt=0.000-";
    return track;
  }
  fail("the camera's stream has no video track");
}

}  // namespace camlane::media
