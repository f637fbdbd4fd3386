#include "media/cameras/camera_input.hpp"
#include "media/gst/pipe.hpp"
#include "media/uri.hpp"

namespace camlane::media {
namespace {

class NetworkInput final : public CameraInput {
 public:
  NetworkInput(const std::string& uri, RtspTransport transport, int latency_ms)
      : address_(parse_network_uri(uri)),
        protocol_(transport == RtspTransport::udp ? "udp" : "tcp"),
        latency_ms_(latency_ms) {
    make_element(factory());
  }

 private:
  [[nodiscard]] bool is_rtsp() const { return address_.scheme.starts_with("rtsp"); }
  [[nodiscard]] const char* factory() const { return is_rtsp() ? "rtspsrc" : "souphttpsrc"; }

  GstElement* add_elements(const Pipe& pipe) override {
    Owned<GstElement> source = make_element(factory());
    const auto set = [&](const char* property, const std::string& value) {
      set_if_present(source.get(), property, value);
    };
    // In the location, a password would leak into messages and could be mistaken for the host.
    set("location", address_.without_credentials());
    if (!address_.user.empty()) {
      set("user-id", address_.user);
      set("user-pw",
          address_.passwords.empty() ? "" : address_.passwords[refusals_ % address_.passwords.size()]);
    }
    if (!is_rtsp()) {
      g_object_set(source.get(), "is-live", TRUE, "do-timestamp", TRUE, "retries", 0, "iradio-mode", FALSE,
                   nullptr);
      return pipe.append(chain_of(std::move(source), make_element("multipartdemux")));
    }
    set("protocols", protocol_);
    set("latency", std::to_string(latency_ms_));
    set("teardown-timeout", std::to_string(100 * kMillisecond));
    gboolean (*select)(GstElement*, guint, GstCaps*, gpointer) = [](GstElement*, guint, GstCaps* caps,
                                                                    gpointer) -> gboolean {
      return static_cast<gboolean>(
          g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), "video") == 0);
    };
    g_signal_connect(source.get(), "select-stream", G_CALLBACK(select), nullptr);
    return pipe.append(chain_of(std::move(source)));
  }

  [[nodiscard]] std::string elements_text() const override {
    return is_rtsp() ? "rtspsrc protocols=" + protocol_ + " ! parsebin" : "souphttpsrc ! multipartdemux";
  }

  std::string explain(const PipeError& error) override {
    const std::string said = error.message + " " + error.detail;
    const auto mentions = [&](const char* words) { return said.find(words) != std::string::npos; };
    const std::string place = address_.without_credentials();
    turned_away_ = error.is(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED) ||
                   mentions("Unauthorized") || mentions("No supported authentication");
    if (turned_away_) {
      ++refusals_;
      return fmt::format("{} answers 401 Unauthorized: {}", place,
                         address_.user.empty() ? "it needs a user and a password in its URI"
                                               : "wrong password or user name");
    }
    if (mentions("(404)")) return fmt::format("{} answers 404: there is no stream at that path", place);
    if (mentions("Failed to connect") || mentions("Could not connect") || mentions("Connection refused"))
      return fmt::format("cannot connect to {}", place);
    // That is all that souphttpsrc says of either.
    if (error.element == "souphttpsrc" && mentions("reason error"))
      return fmt::format("cannot connect to {}, or it closed the connection", place);
    return fmt::format("{}: {}", place, CameraInput::explain(error));
  }

  [[nodiscard]] Nanos latency() const override { return latency_ms_ * kMillisecond; }

  /// Cameras lock an account that fails too often.
  [[nodiscard]] Nanos longest_retry_delay() const override {
    return turned_away_ ? 4 * kSecond : CameraInput::longest_retry_delay();
  }

  NetworkUri address_;
  std::string protocol_;
  int latency_ms_;
  std::size_t refusals_ = 0;
  bool turned_away_ = false;
};

}  // namespace

std::unique_ptr<CameraInput> make_network_input(const std::string& uri, RtspTransport transport,
                                                int latency_ms) {
  return std::make_unique<NetworkInput>(uri, transport, latency_ms);
}

}  // namespace camlane::media
