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
  static const std::map<std::string, std::string> kSources = {{"rtmp", "rtmp2src location"},
                                                              {"rtmps", "rtmp2src location"},
                                                              {"srt", "srtsrc uri"},
                                                              {"udp", "udpsrc uri"}};
  const std::string scheme = scheme_of(uri);
  const auto source = kSources.find(scheme);
  if (source == kSources.end()) return;
  // FFmpeg and VLC write an address to listen on as udp://@HOST.
  std::string rest = after_scheme(uri);
  if (scheme == "udp" && rest.starts_with('@')) rest.erase(0, 1);
  if (scheme == "udp" && rest.starts_with(':')) rest.insert(0, "0.0.0.0");
  refuse("{0}:// is read through GStreamer; write uri: \"gst:{1}={0}://{2}\" and live: true", scheme,
         source->second, rest);
}

}  // namespace camlane::stages
