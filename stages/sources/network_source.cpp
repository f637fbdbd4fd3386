#include "stages/sources/stream_source.hpp"

namespace camlane::stages {

std::unique_ptr<Source> make_network_source(const SourceSetup& setup) {
  const Params& params = setup.camera.params;
  const RtspTransport transport = params.text("transport") == "udp" ? RtspTransport::udp : RtspTransport::tcp;
  return std::make_unique<StreamSource>(
      setup, make_network_input(setup.camera.uri, transport, params.integer("latency_ms")), true);
}

}  // namespace camlane::stages
