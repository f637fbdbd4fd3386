#include "stages/sources/stream_source.hpp"

namespace camlane::stages {
namespace {

struct RtspParams {
  RtspTransport transport = RtspTransport::tcp;
  int latency_ms = 100;
};

}  // namespace

ParamTable rtsp_params() {
  return {
      param::choice("transport", &RtspParams::transport,
                    {{"tcp", RtspTransport::tcp}, {"udp", RtspTransport::udp}}, "How RTSP carries the video.")
          .replayed_as(InReplay::ignored),
      param::number("latency_ms", &RtspParams::latency_ms, 0, 60000, "How long RTSP waits for late packets.")
          .replayed_as(InReplay::ignored)};
}

std::unique_ptr<Source> make_network_source(const SourceSetup& setup) {
  const auto& params = setup.camera.params.get<RtspParams>();
  return std::make_unique<StreamSource>(
      setup, make_network_input(setup.camera.uri, params.transport, params.latency_ms));
}

}  // namespace camlane::stages
