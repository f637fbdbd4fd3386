#include "media/outputs/rtsp_server.hpp"
#include "stages/sinks/encoding_sink.hpp"
#include "stages/sinks/outage_card.hpp"

namespace camlane::stages {
namespace {

class RtspSink final : public EncodingSink {
 public:
  explicit RtspSink(const SinkSetup& setup)
      : EncodingSink(setup), address_(parse_network_uri(setup.output.uri)) {
    if (address_.port == 0) address_.port = 8554;
    while (address_.path.ends_with('/')) address_.path.pop_back();
    if (!address_.path.starts_with('/')) refuse("an rtsp:// output needs a path, such as /{{camera}}");
    replace_all(address_.path, "{camera}", percent_encoded(setup.feed));
    const std::string port = fmt::format("{}:{}", address_.host, address_.port);
    server_ = setup.shared.servers[port].lock();
    if (!server_) server_ = std::make_shared<RtspServer>(address_);
    setup.shared.servers[port] = server_;
    server_->require_same_credentials(address_);
    setup.files.claim_name(
        "rtsp://" + port + address_.path,
        fmt::format("two streams would be served at {}; put {{camera}} in the path", address_.path));
  }

  void open() override {
    EncodingSink::open();
    if (!setup().files.discards()) mount();
  }

  void write(const Frame& frame, const StopDeadline& deadline) override {
    card_.remember(frame);
    send(frame, deadline);
  }

  [[nodiscard]] bool shows_outages() const override { return true; }

  void show_outage(const StopDeadline& deadline) override {
    if (const std::optional<Frame> card = card_.next()) send(*card, deadline);
  }

 private:
  /// It has to wait while an output that it replaces serves that path with another codec.
  void mount() {
    mount_ = server_->serve(address_.path, codec());
    if (mount_) log::info("serving {}", address_.without_credentials());
  }

  /// Nothing is encoded while nobody watches, except to profile.
  void send(const Frame& frame, const StopDeadline& deadline) {
    if (!setup().files.discards()) {
      if (!mount_) mount();
      if (!mount_ || !mount_->stream()->has_viewers()) return;
      if (mount_->stream()->take_key_frame_request()) request_key_frame();
    }
    encode(frame, 0, true, deadline);
  }

  std::function<void(Packet)> packet_handler(const StopDeadline& /*deadline*/) override {
    if (!mount_) return [](const Packet&) {};
    return [stream = mount_->stream()](const Packet& packet) { stream->send(packet); };
  }

  NetworkUri address_;
  std::shared_ptr<RtspServer> server_;
  std::shared_ptr<RtspMount> mount_;
  OutageCard card_;
};

}  // namespace

std::unique_ptr<Sink> make_rtsp_sink(const SinkSetup& setup) { return std::make_unique<RtspSink>(setup); }

}  // namespace camlane::stages
