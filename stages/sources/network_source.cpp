#include "pipeline/base/secrets.hpp"
#include "stages/sources/stream_source.hpp"

namespace camlane::stages {
namespace {

struct NetworkParams {
  std::optional<std::string> user;
  std::optional<std::string> password;
  RtspTransport transport = RtspTransport::automatic;
  int latency_ms = 100;
  std::optional<std::string> tls_fingerprint;
};

NetworkUri address_of(const std::string& uri, const NetworkParams& params) {
  NetworkUri address = parse_network_uri(uri);
  if (params.user) address.user = *params.user;
  if (params.password) address.passwords = {*params.password};
  return address;
}

std::string rtmp_fragment_for(const std::string& uri) {
  const NetworkUri address = parse_network_uri(uri);
  const std::string& path = address.path;
  if (std::count(path.begin(), path.end(), '/') != 1 || path.find('?') != std::string::npos)
    return "rtmp2src location=" + uri;
  // Its location needs an application and a stream, and MediaMTX's paths may have only the one.
  constexpr int kRtmpPort = 1935;
  return fmt::format("rtmp2src scheme={} host={} port={} application={} stream=\\\"\\\"", address.scheme,
                     address.host, address.port != 0 ? address.port : kRtmpPort, path.substr(1));
}

/// Empty for a scheme that is not known.
std::string fragment_for(const std::string& scheme, const std::string& uri) {
  if (scheme == "rtmp" || scheme == "rtmps") return rtmp_fragment_for(uri);
  if (scheme == "srt") return "srtsrc uri=" + uri;
  if (scheme != "udp") return "";
  // FFmpeg and VLC write an address to listen on as udp://@HOST.
  std::string rest = after_scheme(uri);
  if (rest.starts_with('@')) rest.erase(0, 1);
  return (rest.starts_with(':') ? "udpsrc uri=udp://0.0.0.0" : "udpsrc uri=udp://") + rest;
}

}  // namespace

ParamTable network_params() {
  ParamTable table = {
      param::text("user", &NetworkParams::user, "In place of the one in the URI, taken as it is."),
      param::text("password", &NetworkParams::password, "Likewise the password.").secret(),
      param::choice(
          "transport", &NetworkParams::transport,
          {{"auto", RtspTransport::automatic}, {"tcp", RtspTransport::tcp}, {"udp", RtspTransport::udp}},
          "How RTSP carries the video. auto is TCP, and UDP if the camera refuses it."),
      param::number("latency_ms", &NetworkParams::latency_ms, 0, 60000,
                    "How long RTSP over UDP waits for a packet that is missing."),
      param::text("tls_fingerprint", &NetworkParams::tls_fingerprint,
                  "For rtsps:// and https://: the SHA-256 of the one certificate to trust.")};
  for (ParamSpec& spec : table) spec.in_replay = InReplay::ignored;
  return table;
}

std::unique_ptr<Source> make_network_source(const SourceSetup& setup) {
  constexpr double kUsualPictureRate = 5;
  const auto& params = setup.camera.params.get<NetworkParams>();
  NetworkSettings settings = {
      .address = address_of(setup.camera.uri, params),
      .transport = params.transport,
      .latency = params.latency_ms * kMillisecond,
      .picture_interval = from_seconds(1 / setup.mode().fps.value_or(kUsualPictureRate))};
  if (params.tls_fingerprint) {
    if (!settings.address.scheme.ends_with('s')) refuse("tls_fingerprint needs an rtsps:// or https:// URI");
    settings.fingerprint = format_fingerprint(*params.tls_fingerprint);
  }
  return std::make_unique<StreamSource>(setup, make_network_input(std::move(settings)));
}

void point_to_fragment(const std::string& uri) {
  const std::string fragment = fragment_for(scheme_of(uri), uri);
  if (fragment.empty()) return;
  const bool has_secret = redact(fragment) != fragment;
  refuse("{}:// is read through GStreamer; write uri: \"gst:{}\" and live: true{}", scheme_of(uri), fragment,
         has_secret ? ", with your own values in place of the stars" : "");
}

}  // namespace camlane::stages
